// The form of checks/forms.py as a single-page app. Like many an admin app, it ships whole libraries and uses a few parts.
import * as material from "@mui/material";
import * as ant from "antd";
import { useState } from "react";
import { createRoot } from "react-dom/client";

globalThis.libraries = { ant, material };

function Order() {
  const [isSaved, setSaved] = useState(false);
  const save = async (event) => {
    event.preventDefault();
    const body = new URLSearchParams(new FormData(event.target));
    setSaved((await fetch("/orders", { method: "POST", body })).ok);
  };
  return (
    <form onSubmit={save}>
      <material.Typography variant="h4">New order</material.Typography>
      <label>
        Ref <ant.Input name="ref" />
      </label>
      <label>
        Customer <ant.Input name="customer" />
      </label>
      <label>
        Status{" "}
        <select name="status">
          <option>New</option>
          <option>Paid</option>
        </select>
      </label>
      <ant.Button htmlType="submit">Save</ant.Button>
      {isSaved && <p role="status">Order saved</p>}
    </form>
  );
}

createRoot(document.querySelector("main")).render(<Order />);
