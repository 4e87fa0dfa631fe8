import {
  ComboBox,
  DataTable,
  DatePicker,
  DatePickerInput,
  Dropdown,
  FilterableMultiSelect,
  MultiSelect,
  NumberInput,
  Pagination,
  RadioButton,
  RadioButtonGroup,
  Slider,
  Table,
  TableBody,
  TableCell,
  TableContainer,
  TableHead,
  TableHeader,
  TableRow,
  TimePicker,
  Toggle,
} from "@carbon/react";
import "@carbon/styles/css/styles.css";
import { useState } from "react";
import { day } from "./lib/dates.js";
import { SIZES } from "./lib/options.js";
import { COLUMNS, FRUIT, ROWS, TOWNS, reportRows, sorted } from "./lib/page.js";
import { mount, useReported } from "./lib/react.jsx";

// Carbon's styles name fonts on IBM's servers. They go before any text is drawn, so none is fetched.
for (const sheet of document.styleSheets) {
  for (let index = sheet.cssRules.length - 1; index >= 0; index--) {
    if (sheet.cssRules[index] instanceof CSSFontFaceRule) sheet.deleteRule(index);
  }
}

/** A widget that `draw` makes from the value and its setter. */
const field = (first, draw, describe) =>
  function Field() {
    const [value, setValue] = useReported(first, describe);
    return <div className="narrow">{draw(value, setValue)}</div>;
  };

const PEAR = ["Pear"];
const headers = COLUMNS.map((key) => ({ key, header: key }));
const stock = ROWS.map((row) => ({ ...row, id: row.sku }));

function Stock() {
  reportRows(ROWS);
  const [{ page, pageSize }, setPage] = useState({ page: 1, pageSize: 25 });
  return (
    <>
      <DataTable rows={stock.slice((page - 1) * pageSize, page * pageSize)} headers={headers} isSortable>
        {({ rows, getTableProps, getHeaderProps, getRowProps }) => (
          <TableContainer title="Stock">
            <Table {...getTableProps()}>
              <TableHead>
                <TableRow>
                  {headers.map((header) => (
                    <TableHeader {...getHeaderProps({ header })} key={header.key}>
                      {header.header}
                    </TableHeader>
                  ))}
                </TableRow>
              </TableHead>
              <TableBody>
                {rows.map((row) => (
                  <TableRow {...getRowProps({ row })} key={row.id}>
                    {row.cells.map((cell) => (
                      <TableCell key={cell.id}>{cell.value}</TableCell>
                    ))}
                  </TableRow>
                ))}
              </TableBody>
            </Table>
          </TableContainer>
        )}
      </DataTable>
      <Pagination
        page={page}
        pageSize={pageSize}
        pageSizes={[10, 25, 50]}
        totalItems={ROWS.length}
        onChange={setPage}
      />
    </>
  );
}

mount({
  select: field("Town 2", (value, set) => (
    <Dropdown
      id="depot"
      titleText="Depot"
      label="Choose an option"
      items={TOWNS}
      selectedItem={value}
      onChange={({ selectedItem }) => set(selectedItem)}
    />
  )),
  search: field("Town 2", (_, set) => (
    <ComboBox
      id="depot"
      titleText="Depot"
      items={TOWNS}
      initialSelectedItem="Town 2"
      shouldFilterItem={({ item, inputValue }) => item.toLowerCase().includes((inputValue ?? "").toLowerCase())}
      onChange={({ selectedItem }) => set(selectedItem)}
    />
  )),
  multiple: field(
    PEAR,
    (_, set) => (
      <MultiSelect
        id="fruit"
        titleText="Fruit"
        label="Choose options"
        items={FRUIT}
        initialSelectedItems={PEAR}
        onChange={({ selectedItems }) => set(selectedItems)}
      />
    ),
    sorted,
  ),
  filtered: field(
    PEAR,
    (_, set) => (
      <FilterableMultiSelect
        id="fruit"
        titleText="Fruit"
        items={FRUIT}
        initialSelectedItems={PEAR}
        onChange={({ selectedItems }) => set(selectedItems)}
      />
    ),
    sorted,
  ),
  number: field(4, (value, set) => (
    <NumberInput
      id="guests"
      label="Guests"
      min={1}
      max={10}
      value={value}
      invalidText="Number is not valid"
      onChange={(_, state) => set(state.value)}
    />
  )),
  date: field(
    new Date(2031, 2, 14),
    (value, set) => (
      <DatePicker datePickerType="single" value={value} onChange={([date]) => set(date)}>
        <DatePickerInput id="delivery" labelText="Delivery" placeholder="mm/dd/yyyy" />
      </DatePicker>
    ),
    day,
  ),
  time: field("09:15", (value, set) => (
    <TimePicker id="pickup" labelText="Pickup" value={value} onChange={(event) => set(event.target.value)} />
  )),
  slider: field(10, (value, set) => (
    <Slider labelText="Volume" min={0} max={100} step={5} value={value} onChange={(state) => set(state.value)} />
  )),
  switch: field(true, (value, set) => (
    <Toggle id="wrap" labelText="Gift wrap" labelA="Off" labelB="On" toggled={value} onToggle={set} />
  )),
  radios: field("Small", (value, set) => (
    <RadioButtonGroup legendText="Size" name="size" valueSelected={value} onChange={(size) => set(size)}>
      {SIZES.map((size) => (
        <RadioButton key={size} id={size} labelText={size} value={size} />
      ))}
    </RadioButtonGroup>
  )),
  table: Stock,
});
