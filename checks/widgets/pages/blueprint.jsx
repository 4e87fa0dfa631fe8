import {
  BlueprintProvider,
  Button,
  FormGroup,
  MenuItem,
  NumericInput,
  SegmentedControl,
  Slider,
  Switch,
  TagInput,
} from "@blueprintjs/core";
import "@blueprintjs/core/lib/css/blueprint.css";
import { DateInput } from "@blueprintjs/datetime";
import "@blueprintjs/datetime/lib/css/blueprint-datetime.css";
import { MultiSelect, Select, Suggest } from "@blueprintjs/select";
import "@blueprintjs/select/lib/css/blueprint-select.css";
import { Cell, Column, Table } from "@blueprintjs/table";
import "@blueprintjs/table/lib/css/table.css";
import { enUS } from "date-fns/locale";
import { SIZES, options } from "./lib/options.js";
import { COLUMNS, FRUIT, ROWS, TOWNS, reportRows, sorted } from "./lib/page.js";
import { mount, useReported } from "./lib/react.jsx";

const Field = (props) => <FormGroup className="narrow" labelFor="field" {...props} />;

/** What Select, Suggest and MultiSelect all need. */
const listOf = (items, selected) => ({
  items,
  itemPredicate: (query, item) => item.toLowerCase().includes(query.toLowerCase()),
  itemRenderer: (item, { handleClick, handleFocus, modifiers, ref, id }) => (
    <MenuItem
      key={item}
      id={id}
      ref={ref}
      text={item}
      roleStructure="listoption"
      active={modifiers.active}
      selected={selected.includes(item)}
      onClick={handleClick}
      onFocus={handleFocus}
    />
  ),
  noResults: <MenuItem disabled text="No results." roleStructure="listoption" />,
});

function Stock(props) {
  reportRows(ROWS);
  return (
    <BlueprintProvider>
      <h2>Stock</h2>
      <div style={{ height: 400 }}>
        <Table numRows={ROWS.length} numFrozenColumns={1} {...props}>
          {COLUMNS.map((name) => (
            <Column key={name} name={name} cellRenderer={(row) => <Cell>{ROWS[row][name]}</Cell>} />
          ))}
        </Table>
      </div>
    </BlueprintProvider>
  );
}

mount({
  select() {
    const [town, setTown] = useReported("Town 2");
    return (
      <Field label="Depot">
        <Select {...listOf(TOWNS, [town])} onItemSelect={setTown}>
          <Button id="field" text={town} endIcon="double-caret-vertical" />
        </Select>
      </Field>
    );
  },
  suggest() {
    const [town, setTown] = useReported("Town 2");
    return (
      <Field label="Depot">
        <Suggest
          {...listOf(TOWNS, [town])}
          inputProps={{ id: "field" }}
          inputValueRenderer={String}
          selectedItem={town}
          onItemSelect={setTown}
        />
      </Field>
    );
  },
  multiple() {
    const [fruit, setFruit] = useReported(["Pear"], sorted);
    const toggle = (name) =>
      setFruit(fruit.includes(name) ? fruit.filter((other) => other !== name) : [...fruit, name]);
    return (
      <Field label="Fruit">
        <MultiSelect
          {...listOf(FRUIT, fruit)}
          tagInputProps={{ inputProps: { id: "field" } }}
          tagRenderer={String}
          selectedItems={fruit}
          onItemSelect={toggle}
          onRemove={toggle}
          resetOnSelect
        />
      </Field>
    );
  },
  tags() {
    const [labels, setLabels] = useReported([], sorted);
    return (
      <Field label="Labels">
        <TagInput
          inputProps={{ id: "field" }}
          placeholder="Separate values with commas"
          values={labels}
          onChange={setLabels}
        />
      </Field>
    );
  },
  number() {
    const [, setGuests] = useReported(4);
    return (
      <Field label="Guests">
        <NumericInput
          id="field"
          defaultValue={4}
          min={1}
          max={10}
          clampValueOnBlur
          onValueChange={(value) => setGuests(value)}
        />
      </Field>
    );
  },
  date() {
    const [day, setDay] = useReported("2031-03-14");
    return (
      <Field label="Delivery">
        <DateInput
          inputProps={{ id: "field" }}
          locale={enUS}
          dateFnsFormat="MM/dd/yyyy"
          maxDate={new Date(2040, 0, 1)}
          value={day}
          onChange={setDay}
        />
      </Field>
    );
  },
  slider() {
    const [volume, setVolume] = useReported(10);
    return (
      <Field label="Volume">
        <Slider
          handleHtmlProps={{ "aria-label": "Volume" }}
          max={100}
          stepSize={5}
          labelStepSize={25}
          value={volume}
          onChange={setVolume}
        />
      </Field>
    );
  },
  switch() {
    const [on, setOn] = useReported(false);
    return <Switch label="Gift wrap" checked={on} onChange={(event) => setOn(event.target.checked)} />;
  },
  segments() {
    const [size, setSize] = useReported("Small");
    return (
      <Field label="Size">
        <SegmentedControl aria-label="Size" options={options(SIZES)} value={size} onValueChange={setSize} />
      </Field>
    );
  },
  table: () => <Stock />,
});
