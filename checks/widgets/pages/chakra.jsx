import {
  ChakraProvider,
  Combobox,
  DatePicker,
  Field,
  HStack,
  NumberInput,
  Portal,
  RatingGroup,
  SegmentGroup,
  Select,
  Slider,
  Switch,
  Table,
  TagsInput,
  Text,
  createListCollection,
  defaultSystem,
  parseDate,
  useFilter,
  useListCollection,
} from "@chakra-ui/react";
import { SIZES, options } from "./lib/options.js";
import { COLUMNS, FRUIT, ROWS, TOWNS, reportRows, sorted } from "./lib/page.js";
import { mount, useReported } from "./lib/react.jsx";

/** A widget in which `Control` gets the value and its setter. */
const field = (first, Control, describe) =>
  function Widget() {
    const [value, set] = useReported(first, describe);
    return (
      <ChakraProvider value={defaultSystem}>
        <div className="narrow">
          <Control value={value} set={set} />
        </div>
      </ChakraProvider>
    );
  };

const only = ([value]) => value;
const towns = createListCollection({ items: options(TOWNS) });
const fruit = createListCollection({ items: options(FRUIT) });

function Choice({ label, set, ...props }) {
  return (
    <Select.Root onValueChange={({ value }) => set(value)} {...props}>
      <Select.HiddenSelect />
      <Select.Label>{label}</Select.Label>
      <Select.Control>
        <Select.Trigger>
          <Select.ValueText placeholder="Select" />
        </Select.Trigger>
        <Select.IndicatorGroup>
          <Select.Indicator />
        </Select.IndicatorGroup>
      </Select.Control>
      <Portal>
        <Select.Positioner>
          <Select.Content>
            {props.collection.items.map((item) => (
              <Select.Item item={item} key={item.value}>
                {item.label}
                <Select.ItemIndicator />
              </Select.Item>
            ))}
          </Select.Content>
        </Select.Positioner>
      </Portal>
    </Select.Root>
  );
}

function Search({ value, set }) {
  const { contains } = useFilter({ sensitivity: "base" });
  const { collection, filter } = useListCollection({ initialItems: towns.items, filter: contains });
  return (
    <Combobox.Root
      collection={collection}
      value={value}
      onValueChange={(change) => set(change.value)}
      onInputValueChange={({ inputValue }) => filter(inputValue)}
    >
      <Combobox.Label>Depot</Combobox.Label>
      <Combobox.Control>
        <Combobox.Input placeholder="Type to search" />
        <Combobox.IndicatorGroup>
          <Combobox.ClearTrigger />
          <Combobox.Trigger />
        </Combobox.IndicatorGroup>
      </Combobox.Control>
      <Portal>
        <Combobox.Positioner>
          <Combobox.Content>
            <Combobox.Empty>No items found</Combobox.Empty>
            {collection.items.map((item) => (
              <Combobox.Item item={item} key={item.value}>
                {item.label}
                <Combobox.ItemIndicator />
              </Combobox.Item>
            ))}
          </Combobox.Content>
        </Combobox.Positioner>
      </Portal>
    </Combobox.Root>
  );
}

const Guests = ({ value, set }) => (
  <Field.Root>
    <Field.Label>Guests</Field.Label>
    <NumberInput.Root min={1} max={10} value={value} onValueChange={(change) => set(change.value)}>
      <NumberInput.Control />
      <NumberInput.Input />
    </NumberInput.Root>
  </Field.Root>
);

const Delivery = ({ value, set }) => (
  <DatePicker.Root value={value} onValueChange={(change) => set(change.value)}>
    <DatePicker.Label>Delivery</DatePicker.Label>
    <DatePicker.Control>
      <DatePicker.Input />
      <DatePicker.IndicatorGroup>
        <DatePicker.Trigger>▾</DatePicker.Trigger>
      </DatePicker.IndicatorGroup>
    </DatePicker.Control>
    <Portal>
      <DatePicker.Positioner>
        <DatePicker.Content>
          <DatePicker.View view="day">
            <DatePicker.Header />
            <DatePicker.DayTable />
          </DatePicker.View>
          <DatePicker.View view="month">
            <DatePicker.Header />
            <DatePicker.MonthTable />
          </DatePicker.View>
          <DatePicker.View view="year">
            <DatePicker.Header />
            <DatePicker.YearTable />
          </DatePicker.View>
        </DatePicker.Content>
      </DatePicker.Positioner>
    </Portal>
  </DatePicker.Root>
);

const Volume = ({ value, set }) => (
  <Slider.Root step={5} value={value} onValueChange={(change) => set(change.value)}>
    <HStack justify="space-between">
      <Slider.Label>Volume</Slider.Label>
      <Slider.ValueText />
    </HStack>
    <Slider.Control>
      <Slider.Track>
        <Slider.Range />
      </Slider.Track>
      <Slider.Thumbs />
    </Slider.Control>
  </Slider.Root>
);

const GiftWrap = ({ value, set }) => (
  <Switch.Root checked={value} onCheckedChange={({ checked }) => set(checked)}>
    <Switch.HiddenInput />
    <Switch.Control />
    <Switch.Label>Gift wrap</Switch.Label>
  </Switch.Root>
);

const Size = ({ value, set }) => (
  <Field.Root>
    <Field.Label>Size</Field.Label>
    <SegmentGroup.Root value={value} onValueChange={(change) => set(change.value)}>
      <SegmentGroup.Indicator />
      <SegmentGroup.Items items={SIZES} />
    </SegmentGroup.Root>
  </Field.Root>
);

const Quality = ({ value, set }) => (
  <RatingGroup.Root count={5} gap="4" value={value} onValueChange={(change) => set(change.value)}>
    <RatingGroup.HiddenInput />
    <RatingGroup.Label>Quality</RatingGroup.Label>
    <RatingGroup.Control />
  </RatingGroup.Root>
);

const Labels = ({ value, set }) => (
  <TagsInput.Root value={value} onValueChange={(change) => set(change.value)}>
    <TagsInput.Label>Labels</TagsInput.Label>
    <TagsInput.Control>
      <TagsInput.Items />
      <TagsInput.Input placeholder="Add tag" />
    </TagsInput.Control>
    <TagsInput.HiddenInput />
  </TagsInput.Root>
);

mount({
  select: field(["Town 2"], (props) => <Choice label="Depot" collection={towns} {...props} />, only),
  search: field([], Search, only),
  multiple: field(["Pear"], (props) => <Choice label="Fruit" collection={fruit} multiple {...props} />, sorted),
  number: field("4", Guests, Number),
  date: field([parseDate("2031-03-14")], Delivery, ([date]) => date?.toString()),
  slider: field([10], Volume, only),
  switch: field(false, GiftWrap),
  segments: field("Small", Size),
  rating: field(2, Quality),
  tags: field([], Labels, sorted),
  table() {
    reportRows(ROWS);
    return (
      <ChakraProvider value={defaultSystem}>
        <Text as="h2">Stock</Text>
        <Table.ScrollArea borderWidth="1px" height="400px" maxWidth="800px">
          <Table.Root size="sm" stickyHeader>
            <Table.Header>
              <Table.Row bg="bg.subtle">
                {COLUMNS.map((column) => (
                  <Table.ColumnHeader key={column}>{column}</Table.ColumnHeader>
                ))}
              </Table.Row>
            </Table.Header>
            <Table.Body>
              {ROWS.map((row) => (
                <Table.Row key={row.sku}>
                  {COLUMNS.map((column) => (
                    <Table.Cell key={column}>{row[column]}</Table.Cell>
                  ))}
                </Table.Row>
              ))}
            </Table.Body>
          </Table.Root>
        </Table.ScrollArea>
      </ChakraProvider>
    );
  },
});
