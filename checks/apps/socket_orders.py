"""A NiceGUI order form whose every change travels over a WebSocket. Its argument is the port to listen on."""

import asyncio
import json
import sys

from nicegui import ui  # type: ignore[import-not-found]

MAX_QUANTITY = 100


def order_form() -> None:
    with ui.row():
        fields = {
            "name": ui.input("Name"),
            "city": ui.select(["Oslo", "Bergen", "Bergen North", "Tromsø"], label="City", with_input=True),
            "tags": ui.select(["gift", "rush", "fragile"], label="Tags", multiple=True).classes("w-40"),
            "quantity": ui.number("Quantity", value=1),
            "insured": ui.switch("Insured"),
        }

    async def save() -> None:
        await asyncio.sleep(1.2)
        if (fields["quantity"].value or 0) > MAX_QUANTITY:
            ui.notify("Not saved: too many", type="negative")
            return
        with open("orders.jsonl", "a", encoding="utf-8") as file:
            print(json.dumps({name: field.value for name, field in fields.items()}), file=file)
        ui.notify("Order saved")

    ui.button("Save", on_click=save)


if __name__ == "__main__":
    # With no `on_air`, NiceGUI connects to nothing, and it serves its own scripts and fonts.
    ui.run(order_form, host="127.0.0.1", port=int(sys.argv[1]), show=False, reload=False)
