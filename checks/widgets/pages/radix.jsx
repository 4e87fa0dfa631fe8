import * as Select from "@radix-ui/react-select";
import * as Slider from "@radix-ui/react-slider";
import { TOWNS } from "./lib/page.js";
import { mount, useReported } from "./lib/react.jsx";

mount({
  select() {
    const [town, setTown] = useReported("Town 2");
    return (
      <form>
        <label htmlFor="depot">Depot</label>{" "}
        <Select.Root name="depot" value={town} onValueChange={setTown}>
          <Select.Trigger id="depot">
            <Select.Value />
          </Select.Trigger>
          <Select.Portal>
            <Select.Content position="popper" style={{ background: "white", border: "1px solid", maxHeight: 240 }}>
              <Select.Viewport>
                {TOWNS.map((name) => (
                  <Select.Item key={name} value={name}>
                    <Select.ItemText>{name}</Select.ItemText>
                  </Select.Item>
                ))}
              </Select.Viewport>
            </Select.Content>
          </Select.Portal>
        </Select.Root>
      </form>
    );
  },
  slider() {
    const [, commit] = useReported(10);
    return (
      <div className="narrow">
        <p id="volume">Volume</p>
        <Slider.Root
          defaultValue={[10]}
          step={5}
          onValueCommit={([value]) => commit(value)}
          style={{ position: "relative", display: "flex", height: 20 }}
        >
          <Slider.Track style={{ flex: 1, background: "#ccc" }} />
          <Slider.Thumb
            aria-labelledby="volume"
            style={{ display: "block", width: 20, height: 20, background: "navy" }}
          />
        </Slider.Root>
      </div>
    );
  },
});
