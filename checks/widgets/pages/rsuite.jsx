import { useState } from "react";
import { Cell, Column, HeaderCell, Table } from "rsuite-table";
import "rsuite-table/dist/css/rsuite-table.css";
import { COLUMNS, ROWS, reportRows } from "./lib/page.js";
import { mount } from "./lib/react.jsx";

function Editable({ value, onSave }) {
  const [isOpen, setOpen] = useState(false);
  const save = ({ target }) => {
    onSave(target.value);
    setOpen(false);
  };
  return isOpen ? (
    <input autoFocus defaultValue={value} onBlur={save} />
  ) : (
    <div onDoubleClick={() => setOpen(true)}>{value}</div>
  );
}

mount({
  grid() {
    const [rows, setRows] = useState(ROWS);
    reportRows(rows);
    const save = (changed) => setRows(rows.map((row) => (row.sku === changed.sku ? changed : row)));
    return (
      <>
        <h2>Stock</h2>
        <Table virtualized height={500} data={rows} rowKey="sku" shouldUpdateScroll={false}>
          {COLUMNS.map((name) => (
            <Column key={name} width={200} fixed={name === "sku"}>
              <HeaderCell>{name}</HeaderCell>
              <Cell>{(row) => <Editable value={row[name]} onSave={(text) => save({ ...row, [name]: text })} />}</Cell>
            </Column>
          ))}
        </Table>
      </>
    );
  },
});
