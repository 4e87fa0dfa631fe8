import {
  Combobox,
  DataGrid,
  DataGridBody,
  DataGridCell,
  DataGridHeader,
  DataGridHeaderCell,
  DataGridRow,
  Dropdown,
  Field,
  FluentProvider,
  Option,
  Rating,
  Slider,
  SpinButton,
  Tag,
  TagPicker,
  TagPickerControl,
  TagPickerGroup,
  TagPickerInput,
  TagPickerList,
  TagPickerOption,
  createTableColumn,
  useComboboxFilter,
  webLightTheme,
} from "@fluentui/react-components";
import { DatePicker } from "@fluentui/react-datepicker-compat";
import { TimePicker } from "@fluentui/react-timepicker-compat";
import dayjs from "dayjs";
import { useState } from "react";
import { COLUMNS, FRUIT, ROWS, TOWNS, reportRows, sorted } from "./lib/page.js";
import { mount, useReported } from "./lib/react.jsx";

const Labelled = ({ label, children }) => (
  <FluentProvider theme={webLightTheme}>
    <Field className="narrow" label={label}>
      {children}
    </Field>
  </FluentProvider>
);

const choices = (labels) => labels.map((label) => <Option key={label}>{label}</Option>);
const formatted = (form) => (date) => date && dayjs(date).format(form);

mount({
  select() {
    const [, setTown] = useReported("Town 2");
    return (
      <Labelled label="Depot">
        <Dropdown
          defaultValue="Town 2"
          defaultSelectedOptions={["Town 2"]}
          onOptionSelect={(_, data) => setTown(data.optionValue)}
        >
          {choices(TOWNS)}
        </Dropdown>
      </Labelled>
    );
  },
  search() {
    const [, setTown] = useReported(null);
    const [query, setQuery] = useState("");
    const found = useComboboxFilter(query, TOWNS, { noOptionsMessage: "No towns match your search." });
    function choose(_, data) {
      setTown(data.optionValue);
      setQuery(data.optionText ?? "");
    }
    return (
      <Labelled label="Depot">
        <Combobox
          placeholder="Select a town"
          value={query}
          onChange={(event) => setQuery(event.target.value)}
          onOptionSelect={choose}
        >
          {found}
        </Combobox>
      </Labelled>
    );
  },
  multiple() {
    const [fruit, setFruit] = useReported(["Pear"], sorted);
    return (
      <Labelled label="Fruit">
        <Dropdown
          multiselect
          value={fruit.join(", ")}
          selectedOptions={fruit}
          onOptionSelect={(_, data) => setFruit(data.selectedOptions)}
        >
          {choices(FRUIT)}
        </Dropdown>
      </Labelled>
    );
  },
  tags() {
    const [fruit, setFruit] = useReported(["Pear"], sorted);
    return (
      <Labelled label="Fruit">
        <TagPicker selectedOptions={fruit} onOptionSelect={(_, data) => setFruit(data.selectedOptions)}>
          <TagPickerControl>
            <TagPickerGroup aria-label="Selected fruit">
              {fruit.map((name) => (
                <Tag key={name} shape="rounded" value={name}>
                  {name}
                </Tag>
              ))}
            </TagPickerGroup>
            <TagPickerInput aria-label="Fruit" />
          </TagPickerControl>
          <TagPickerList>
            {FRUIT.filter((name) => !fruit.includes(name)).map((name) => (
              <TagPickerOption key={name} value={name}>
                {name}
              </TagPickerOption>
            ))}
          </TagPickerList>
        </TagPicker>
      </Labelled>
    );
  },
  number() {
    const [guests, setGuests] = useReported(4);
    function change(_, data) {
      const value = data.value ?? parseFloat(data.displayValue);
      if (!Number.isNaN(value)) setGuests(value);
    }
    return (
      <Labelled label="Guests">
        <SpinButton value={guests} min={1} max={10} onChange={change} />
      </Labelled>
    );
  },
  date() {
    const [day, setDay] = useReported(new Date(2031, 2, 14), formatted("YYYY-MM-DD"));
    return (
      <Labelled label="Delivery">
        <DatePicker allowTextInput value={day} onSelectDate={setDay} />
      </Labelled>
    );
  },
  time() {
    const [, setTime] = useReported(null, formatted("HH:mm"));
    return (
      <Labelled label="Pickup">
        <TimePicker hourCycle="h12" onTimeChange={(_, data) => setTime(data.selectedTime)} />
      </Labelled>
    );
  },
  slider() {
    const [volume, setVolume] = useReported(10);
    return (
      <Labelled label="Volume">
        <Slider step={5} value={volume} onChange={(_, data) => setVolume(data.value)} />
      </Labelled>
    );
  },
  rating() {
    const [stars, setStars] = useReported(2);
    return (
      <Labelled label={{ id: "quality", children: "Quality" }}>
        <Rating aria-labelledby="quality" value={stars} onChange={(_, data) => setStars(data.value)} />
      </Labelled>
    );
  },
  grid() {
    reportRows(ROWS);
    const columns = COLUMNS.map((name) =>
      createTableColumn({
        columnId: name,
        compare: (a, b) => a[name].localeCompare(b[name]),
        renderHeaderCell: () => name,
        renderCell: (row) => row[name],
      }),
    );
    return (
      <FluentProvider theme={webLightTheme}>
        <h2>Stock</h2>
        <DataGrid items={ROWS} columns={columns} getRowId={(row) => row.sku} sortable selectionMode="multiselect">
          <DataGridHeader>
            <DataGridRow selectionCell={{ checkboxIndicator: { "aria-label": "Select all rows" } }}>
              {({ renderHeaderCell }) => <DataGridHeaderCell>{renderHeaderCell()}</DataGridHeaderCell>}
            </DataGridRow>
          </DataGridHeader>
          <DataGridBody>
            {({ item, rowId }) => (
              <DataGridRow key={rowId} selectionCell={{ checkboxIndicator: { "aria-label": "Select row" } }}>
                {({ renderCell }) => <DataGridCell>{renderCell(item)}</DataGridCell>}
              </DataGridRow>
            )}
          </DataGridBody>
        </DataGrid>
      </FluentProvider>
    );
  },
});
