import {
  Autocomplete,
  MantineProvider,
  MultiSelect,
  NumberInput,
  SegmentedControl,
  Select,
  Slider,
  Table,
  TagsInput,
  Text,
} from "@mantine/core";
import "@mantine/core/styles.css";
import { DateInput, TimePicker } from "@mantine/dates";
import "@mantine/dates/styles.css";
import { SIZES } from "./lib/options.js";
import { COLUMNS, FRUIT, ROWS, TOWNS, reportRows, sorted } from "./lib/page.js";
import { mount, useReported } from "./lib/react.jsx";

function Field({ Control, first, describe, caption, ...props }) {
  const [value, setValue] = useReported(first, describe);
  return (
    <MantineProvider>
      <div className="narrow">
        {caption && <Text size="sm">{caption}</Text>}
        <Control value={value} onChange={setValue} {...props} />
      </div>
    </MantineProvider>
  );
}

mount({
  select: () => <Field Control={Select} label="Depot" data={TOWNS} first="Town 2" />,
  search: () => (
    <Field Control={Select} label="Depot" data={TOWNS} first="Town 2" searchable nothingFoundMessage="Nothing found" />
  ),
  multiple: () => <Field Control={MultiSelect} label="Fruit" data={FRUIT} first={["Pear"]} describe={sorted} />,
  autocomplete: () => <Field Control={Autocomplete} label="Depot" data={TOWNS} first="" />,
  tags: () => <Field Control={TagsInput} label="Labels" placeholder="Enter tag" first={[]} describe={sorted} />,
  number: () => <Field Control={NumberInput} label="Guests" min={1} max={10} first={4} />,
  date: () => <Field Control={DateInput} label="Delivery" first="2031-03-14" />,
  time: () => <Field Control={TimePicker} label="Pickup" first="09:15:00" describe={(time) => time.slice(0, 5)} />,
  slider: () => <Field Control={Slider} caption="Volume" thumbLabel="Volume" step={5} first={10} />,
  segments: () => <Field Control={SegmentedControl} caption="Size" data={SIZES} first="Small" />,
  table() {
    reportRows(ROWS);
    const data = { head: COLUMNS, body: ROWS.map((row) => COLUMNS.map((column) => row[column])) };
    return (
      <MantineProvider>
        <h2>Stock</h2>
        <Table.ScrollContainer minWidth={1800} maxHeight={400}>
          <Table stickyHeader data={data} />
        </Table.ScrollContainer>
      </MantineProvider>
    );
  },
});
