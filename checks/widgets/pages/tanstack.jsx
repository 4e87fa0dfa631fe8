import { useVirtualizer } from "@tanstack/react-virtual";
import { useRef, useState } from "react";
import { COLUMNS, ROWS, reportRows } from "./lib/page.js";
import { mount } from "./lib/react.jsx";

/** A table that numbers nothing. Blank cells take the room of the columns that it leaves out. */
function Stock() {
  const [rows, setRows] = useState(ROWS);
  reportRows(rows);
  const pane = useRef();
  const getScrollElement = () => pane.current;
  const down = useVirtualizer({
    count: rows.length,
    getScrollElement,
    estimateSize: () => 33,
    overscan: 5,
    measureElement: (el) => el.getBoundingClientRect().height,
  });
  const across = useVirtualizer({
    count: COLUMNS.length,
    getScrollElement,
    estimateSize: () => 200,
    horizontal: true,
    overscan: 1,
  });
  const drawn = across.getVirtualItems();
  const [before, after] = [drawn[0]?.start ?? 0, across.getTotalSize() - (drawn.at(-1)?.end ?? 0)];
  const cells = (Cell, content) => (
    <>
      {before > 0 && <Cell style={{ display: "flex", padding: 0, width: before }} />}
      {drawn.map(({ index }) => (
        <Cell key={index} style={{ display: "flex", padding: 0, width: 200 }}>
          {content(COLUMNS[index])}
        </Cell>
      ))}
      {after > 0 && <Cell style={{ display: "flex", padding: 0, width: after }} />}
    </>
  );
  const content = (index) => (column) => {
    const save = ({ target }) => setRows(rows.with(index, { ...rows[index], [column]: target.value }));
    const isField = column === "qty" || column === "route";
    return isField ? <input defaultValue={rows[index][column]} onBlur={save} /> : rows[index][column];
  };
  return (
    <>
      <h2>Stock</h2>
      <div ref={pane} style={{ height: 500, overflow: "auto", position: "relative" }}>
        <table style={{ display: "grid" }}>
          <thead style={{ display: "grid", position: "sticky", top: 0, zIndex: 1, background: "white" }}>
            <tr style={{ display: "flex" }}>{cells("th", (column) => column)}</tr>
          </thead>
          <tbody style={{ display: "grid", position: "relative", height: down.getTotalSize() }}>
            {down.getVirtualItems().map(({ index, start }) => (
              <tr
                key={index}
                data-index={index}
                ref={down.measureElement}
                style={{
                  display: "flex",
                  position: "absolute",
                  height: 26 + 9 * (index % 4),
                  transform: `translateY(${start}px)`,
                }}
              >
                {cells("td", content(index))}
              </tr>
            ))}
          </tbody>
        </table>
      </div>
    </>
  );
}

mount({ grid: Stock });
