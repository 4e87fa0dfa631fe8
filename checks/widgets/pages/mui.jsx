import {
  Autocomplete,
  FormControl,
  FormControlLabel,
  InputLabel,
  MenuItem,
  Select,
  Slider,
  Switch,
  TextField,
  Typography,
} from "@mui/material";
import { DataGrid } from "@mui/x-data-grid";
import { DatePicker, DesktopDatePicker, LocalizationProvider } from "@mui/x-date-pickers";
import { AdapterDayjs } from "@mui/x-date-pickers/AdapterDayjs";
import dayjs from "dayjs";
import { useMemo, useState } from "react";
import { COLUMNS, FRUIT, ROWS, TOWNS, reportRows, sorted } from "./lib/page.js";
import { mount, useReported } from "./lib/react.jsx";

function Delivery({ Picker = DatePicker, first = null, ...props }) {
  const [day, setDay] = useReported(first, (value) => value?.format("YYYY-MM-DD"));
  return (
    <LocalizationProvider dateAdapter={AdapterDayjs}>
      <Picker label="Delivery" value={day} onChange={setDay} {...props} />
    </LocalizationProvider>
  );
}

mount({
  autocomplete() {
    const [town, setTown] = useReported("Town 2");
    const field = (props) => <TextField {...props} label="Depot" />;
    return (
      <Autocomplete
        className="narrow"
        options={TOWNS}
        value={town}
        onChange={(_, value) => setTown(value)}
        renderInput={field}
      />
    );
  },
  multiple() {
    const [fruit, setFruit] = useReported(["Pear"], sorted);
    return (
      <FormControl className="narrow">
        <InputLabel id="fruit">Fruit</InputLabel>
        <Select multiple labelId="fruit" label="Fruit" value={fruit} onChange={(event) => setFruit(event.target.value)}>
          {FRUIT.map((name) => (
            <MenuItem key={name} value={name}>
              {name}
            </MenuItem>
          ))}
        </Select>
      </FormControl>
    );
  },
  slider() {
    const [, commit] = useReported(10);
    return (
      <div className="narrow">
        <Typography id="volume">Volume</Typography>
        <Slider
          aria-labelledby="volume"
          defaultValue={10}
          step={5}
          valueLabelDisplay="auto"
          onChangeCommitted={(_, value) => commit(value)}
        />
      </div>
    );
  },
  switch() {
    const [on, setOn] = useReported(false);
    return (
      <FormControlLabel label="Gift wrap" control={<Switch checked={on} onChange={(_, value) => setOn(value)} />} />
    );
  },
  // DatePicker takes its read-only phone form if the browser says that it has no mouse. DesktopDatePicker never does.
  date: () => <Delivery />,
  dated: () => <Delivery Picker={DesktopDatePicker} first={dayjs("2031-03-14")} />,
  sections: () => <Delivery Picker={DesktopDatePicker} enableAccessibleFieldDOMStructure />,
  grid() {
    const [rows, setRows] = useState(ROWS);
    reportRows(rows);
    const save = (changed) => {
      setRows(rows.map((row) => (row.sku === changed.sku ? changed : row)));
      return changed;
    };
    const columns = useMemo(
      () => COLUMNS.map((field) => ({ field, headerName: field, width: 200, editable: field !== "sku" })),
      [],
    );
    const initialState = { pagination: { paginationModel: { pageSize: 50 } } };
    return (
      <>
        <h2>Stock</h2>
        <div style={{ height: 500 }}>
          <DataGrid
            aria-label="Stock"
            rows={rows}
            processRowUpdate={save}
            getRowId={(row) => row.sku}
            columns={columns}
            initialState={initialState}
            pageSizeOptions={[50]}
          />
        </div>
      </>
    );
  },
});
