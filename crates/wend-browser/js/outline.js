// The page as a list of controls, texts and groups. Snapshots and searches both start from it.
import { isInOverlay } from "./canvas-tree.js";
import { NAMING, TELLING } from "./computed-style.js";
import { attr, boxOf, firstElement, isRendered, isSliver, matches, nextElement, previousElement } from "./dom.js";
import { encloses, lineage, perElement, query, queryAll, textOf, tidy } from "./dom.js";
import { fieldsByFace, standInFor } from "./faces.js";
import { cellsOf, columnsOf, isShort } from "./grid.js";
import { hintedName } from "./hinted-names.js";
import { areasOf } from "./image-maps.js";
import { accessibleName, cellText, nameOf } from "./names.js";
import { ANY_CONTROL, TELLING_TAGS, TOGGLES, behaviourRole, controlRole, editorSurfaces } from "./roles.js";
import { explicitRole, takesFocus } from "./roles.js";
import { gapAfter, isClippedAway, traverse } from "./traverse.js";
/** @import { Box } from "./dom.js" */
/** @import { LayoutNode } from "./layout-node.js" */
/** @import { Visitor } from "./traverse.js" */

/**
 * @typedef {object} Entry
 * @property {"control" | "behaves" | "group" | "text"} kind `behaves`: a control by its looks or listeners alone.
 * @property {string} role
 * @property {string} name
 * @property {number} depth
 * @property {Element} el
 * @property {LayoutNode} layout Where it was seen, which for a hidden field is at its label or surface.
 * @property {string} inner The text that a control shows.
 * @property {Node[]} [nodes] The nodes of a text.
 * @property {number} [end] The index after the last member of a group.
 * @property {string} [state] A state that the element itself does not tell.
 * @property {Entry} [within] The control that a group lies in.
 * @property {boolean} [isUnseen] The element cannot be seen, and `layout` is a part of its widget that can.
 * @property {string} [choice] What a dropdown whose field is empty shows as chosen. Only snapshots have this and the next.
 * @property {boolean} [isUnderCursor] The option says that it is selected, and nothing else does.
 */

const ROW_HEIGHT = 200;
/** A cell that spans several rows is repeated in each, unless it holds more than this, as a side bar does. */
const MAX_CARRIED_TEXT = 200;
/** An image that is no larger is an icon. */
const ICON = 32;
const MARKED = "[aria-current]:not([aria-current=false]),[aria-selected=true]";
const CELL_ROLES = /^((grid)?cell|(row|column)header)$/;
/** @type {Record<string, string>} */
const GROUP_ROLES = {
  dialog: "dialog",
  alertdialog: "dialog",
  radiogroup: "group",
  menu: "menu",
  alert: "alert",
  row: "row",
};

/** @implements {Visitor} */
class Outliner {
  /** @type {Entry[]} */
  entries = [];
  /**
   * Positioned boxes, which may cover other things.
   * @type {LayoutNode[]}
   */
  layers = [];
  /**
   * The controls and groups that the walk is inside.
   * @type {{ entry: Entry, at: number }[]}
   */
  open = [];
  /** @type {Set<Element>} */
  listed = new Set();
  editors = editorSurfaces();
  faces = fieldsByFace();
  depth = 0;
  run = "";
  /** @type {Node[]} */
  runNodes = [];
  /** @type {LayoutNode | null} */
  runSpot = null;
  /** @type {LayoutNode | null} */
  heading = null;
  /**
   * The latest element that says that it is the current or the selected one.
   * @type {LayoutNode | undefined}
   */
  marked;
  /**
   * The innermost control that says what it is. Text inside it is its own.
   * @type {Entry | undefined}
   */
  control = undefined;
  /**
   * The table row whose cells are being joined into one line.
   * @type {LayoutNode | null}
   */
  row = null;
  /**
   * The cell of that row that the walk is inside, and the one before it.
   * @type {{ current?: Element, previous?: Element }}
   */
  cells = {};
  rowIsShort = false;
  /** The run began inside a cell, after a control, so its first separator stands for no empty cell. */
  runBeganInCell = false;

  /** @param {boolean} joinsCells */
  constructor(joinsCells) {
    this.joinsCells = joinsCells;
  }

  /** @param {LayoutNode} layout */
  enter(layout) {
    const { el, tag } = layout;
    // No attribute says anything of what the element does, as is so for most.
    const isPlain = !(layout.markup & TELLING);
    const explicit = isPlain ? "" : explicitRole(el);
    if (this.row && !this.cells.current && (tag === "td" || tag === "th" || CELL_ROLES.test(explicit)))
      this.enterCell(el, this.row.el);
    this.gap(layout.gap);
    if (layout.floats && layout.shown) this.layers.push(layout);
    if (this.joinsCells && layout.markup & NAMING && !this.control && matches(el, MARKED)) this.marked = layout;
    if (/^h[1-6]$/.test(tag) || explicit === "heading") this.heading ??= layout;

    // All that is inside a code editor is its own doing.
    if (this.control && this.editors.has(this.control.layout.el)) return true;
    if (tag === "select" && standInFor(el)) return false;
    const faced = this.faces.get(el);
    if (faced && layout.shown && !this.control) {
      this.listed.add(faced.field);
      this.add("control", faced.role, nameOf(faced.field, faced.role), layout, faced.field).isUnseen = true;
      return true;
    }
    const field = this.editors.get(el);
    const mayTell = !isPlain || TELLING_TAGS.has(tag);
    // Some dropdowns call the text of their choice a read-only field.
    const isDisplay =
      explicit === "textbox" && this.control?.role === "combobox" && matches(el, ":not(input)[aria-readonly=true]");
    const role = field ? "textbox" : mayTell && !isDisplay ? controlRole(el, tag) : "";
    const isInner = this.control !== undefined && /^(link|button|textbox)$/.test(this.control.role);
    const acts = role || isInner ? "" : behaviourRole(layout, isPlain, Boolean(this.control));
    const behaviour = acts === "clickable" && this.isDataCell(layout, explicit) ? "" : acts;
    if (!(mayTell || field || behaviour || layout.pane) || !layout.shown) return tag !== "select";

    if (tag === "img" && attr(el, "usemap")) return this.addMap(layout);
    if (role) {
      const isEmpty = !layout.flowsWithText && isSliver(layout.box) && !firstElement(el);
      const isField = tag === "input" || tag === "select";
      if (isEmpty || (isField && isHelper(layout)) || (role === "listbox" && isShut(layout))) return false;
      return this.openControl(layout, field ?? el, role);
    }
    if (tag === "progress" || tag === "meter" || explicit === "progressbar" || explicit === "meter")
      this.addGauge(layout, tag === "meter" || explicit === "meter" ? "meter" : "progressbar");
    if (tag === "iframe" || tag === "frame") {
      if (!isSliver(layout.box, 8)) this.add("group", "frame", accessibleName(el, "frame"), layout);
      return false;
    }
    if (el instanceof HTMLLabelElement) this.enterLabel(layout, el);
    const group = groupRole(layout, explicit);
    // A menu that shows no items is the thing that opens it.
    const isContainer = group === "dialog" || (group === "menu" && [...queryAll(el, ANY_CONTROL)].some(isRendered));
    if (behaviour && !isContainer) this.openGroup("behaves", group === "row" ? group : behaviour, layout);
    else if (group && !this.control) this.openGroup("group", group, layout);
    else if (tag === "img" || explicit === "img") this.addImage(layout);
    else if (!isPlain && !this.control && isPaintedText(layout))
      this.add("text", "text", accessibleName(el, "text"), layout);
    else if (!isPlain && !this.control && !layout.pane && isNamedBlock(el)) this.openGroup("group", "region", layout);
    if (layout.pane && !this.control) this.openGroup("behaves", "scrollable", layout);
    return true;
  }

  /**
   * A grid listens to every cell. Its rows read as text all the same, unless its cells are short, as days and seats are.
   * @type {(layout: LayoutNode, explicit: string) => boolean}
   */
  isDataCell({ el, computed }, explicit) {
    if (!this.row || !/^(grid)?cell$/.test(explicit) || computed.cursor === "pointer") return false;
    return hasLongCell(this.row.el) && !matches(el, "[aria-label]");
  }

  /** @param {LayoutNode} layout */
  leave(layout) {
    const isCell = layout.el === this.cells.current;
    if (isCell) this.cells = { previous: layout.el };
    // A part of a row that is not marked as a cell is one if it has text.
    const endsColumn = isCell || (this.row && layout.parent === this.row && /[^|\s]\s*$/.test(this.run));
    if (endsColumn && !this.control) this.run += " | ";
    else this.gap(gapAfter(layout));
    if (layout === this.heading || layout.tag === "label") this.flush();
    if (layout === this.heading) this.heading = null;
    while (this.open.at(-1)?.entry.layout === layout) this.close();
  }

  /**
   * Fills in the columns before a cell that the walk has not met: those of spanning cells and of hidden ones.
   * @type {(cell: Element, row: Element) => void}
   */
  enterCell(cell, row) {
    const { previous } = this.cells;
    this.cells.current = cell;
    if (!previous) this.rowIsShort = isShort(row);
    if (
      this.control ||
      !(this.rowIsShort || (cell instanceof HTMLTableCellElement && previousElement(cell) !== (previous ?? null)))
    )
      return;
    const columns = columnsOf(row);
    const between = columns.slice(previous ? columns.indexOf(previous) + 1 : 0, Math.max(0, columns.indexOf(cell)));
    for (const other of between) {
      const isCarried = other && !cellsOf(row).includes(other) && textOf(other).trim().length <= MAX_CARRIED_TEXT;
      const text = isCarried ? cellText(other) : "";
      this.run += `${text} | `;
      if (text) this.runSpot ??= this.row;
    }
  }

  /** @type {Visitor["text"]} */
  text(text, node, layout) {
    if (this.control) return void (this.control.inner += text);
    this.run += text;
    if (!/\S/.test(text)) return;
    this.runNodes.push(node);
    this.runSpot ??= layout;
  }

  /** @param {string} gap */
  gap(gap) {
    if (this.control) this.control.inner += gap;
    else if (gap === "\n" && !this.row) this.flush();
    else this.run += gap;
  }

  flush() {
    if (this.runSpot) {
      const name = tidy(this.run);
      const text = this.row ? withoutOuterSeparators(name, this.runBeganInCell) : name;
      // Stray punctuation between two links says nothing.
      if (/[^\s.,;:|()·•/›»>–—-]/.test(text)) {
        const entry = this.push("text", this.heading ? "heading" : "text", text, this.runSpot, this.runSpot.el);
        entry.nodes = this.runNodes;
        if (this.marked && !this.row) entry.state = this.stateOfRun(this.marked.el);
      }
      this.runNodes = [];
      this.runSpot = null;
    }
    this.run = "";
    this.runBeganInCell = this.cells.current !== undefined;
  }

  /**
   * The state of a text that is all in a marked element, such as the current step. One with a line of its own says it there.
   * @param {Element} marked
   */
  stateOfRun(marked) {
    const isOwn =
      this.runNodes.every((node) => encloses(marked, node)) && !this.open.some(({ entry }) => entry.el === marked);
    if (!isOwn) return undefined;
    this.marked = undefined;
    return matches(marked, "[aria-selected=true]") ? "selected" : "current";
  }

  /** @type {(kind: Entry["kind"], role: string, name: string, layout: LayoutNode, el: Element) => Entry} */
  push(kind, role, name, layout, el) {
    const entry = { kind, role, name, depth: this.depth, el, layout, inner: "" };
    this.entries.push(entry);
    return entry;
  }

  /** @type {(kind: Entry["kind"], role: string, name: string, layout: LayoutNode, el?: Element) => Entry} */
  add(kind, role, name, layout, el = layout.el) {
    this.flush();
    return this.push(kind, role, name, layout, el);
  }

  /** @type {(layout: LayoutNode, el: Element, role: string) => boolean} */
  openControl(layout, el, role) {
    if (this.listed.has(el)) return false;
    if (el instanceof HTMLInputElement || el !== layout.el) this.listed.add(el);
    if (holdsLines(role)) return this.openGroup("control", role, layout);
    const entry = this.add("control", role, nameOf(el, role), layout, el);
    if (layout.tag === "select" || layout.tag === "option") return false;
    this.open.push({ entry, at: this.entries.length });
    this.control = entry;
    return true;
  }

  /** @type {(kind: Entry["kind"], role: string, layout: LayoutNode) => true} */
  openGroup(kind, role, layout) {
    const { el } = layout;
    const isNative = el instanceof HTMLSelectElement || role === "canvas";
    const name = isNative ? nameOf(el, role) : role === "row" ? "" : accessibleName(el, role);
    const entry = this.add(kind, role, name, layout);
    entry.within = this.control;
    this.open.push({ entry, at: this.entries.length });
    this.depth++;
    this.control = undefined;
    const isLow = () => layout.isInCanvas || layout.box.bottom - layout.box.top < ROW_HEIGHT;
    if (role === "row" && this.joinsCells && isLow() && !query(el, "table")) [this.row, this.cells] = [layout, {}];
    return true;
  }

  close() {
    this.flush();
    const { entry, at } = /** @type {{ entry: Entry, at: number }} */ (this.open.pop());
    const outer = this.open.at(-1)?.entry;
    this.control = outer?.kind === "control" && !holdsLines(outer.role) ? outer : undefined;
    if (entry.kind === "control" && !holdsLines(entry.role)) return void (entry.inner = tidy(entry.inner));
    this.depth--;
    entry.end = this.entries.length;
    if (entry.layout === this.row) this.row = null;
    if (entry.kind !== "behaves" || entry.name || entry.role === "row" || entry.role === "scrollable") return;
    const members = this.entries.slice(at);
    if (members.length === 0 && (entry.role !== "clickable" || isSliver(entry.layout.box, 150))) {
      entry.name = hintedName(entry.el);
    } else if (
      entry.role === "clickable" &&
      !members.some((member) => member.kind === "text" && member.depth === entry.depth + 1)
    ) {
      // A backdrop, or a mere wrapper of other controls.
      for (const member of members) {
        member.depth--;
        if (member.end) member.end--;
      }
      this.entries.splice(at - 1, 1);
    }
  }

  /**
   * A tick box or file field that is hidden behind its styled label is listed at the label.
   * @type {(layout: LayoutNode, label: HTMLLabelElement) => void}
   */
  enterLabel(layout, { control }) {
    this.flush();
    if (!control || this.listed.has(control)) return;
    const role = controlRole(control);
    if (!TOGGLES.has(role) && role !== "file") return;
    const box = boxOf(control);
    if (isRendered(control) && !isSliver(box, 2) && box.right > 0 && !isClippedAway(getComputedStyle(control))) return;
    this.listed.add(control);
    this.add("control", role, nameOf(control, role), layout, control);
  }

  /** @param {LayoutNode} layout */
  addMap(layout) {
    this.addImage(layout);
    for (const area of areasOf(layout.el)) this.add("control", "link", nameOf(area, "link"), layout, area);
    return true;
  }

  /** @type {(layout: LayoutNode, role: string) => void} */
  addGauge(layout, role) {
    if (this.joinsCells && !this.control && !this.row && !isSliver(layout.box))
      this.add("text", role, accessibleName(layout.el, role), layout);
  }

  /** @param {LayoutNode} layout */
  addImage(layout) {
    const name = this.control || isSliver(layout.box, 8) ? "" : accessibleName(layout.el, "image");
    if (!name || (this.joinsCells && this.isOrnament(layout))) return;
    if (!this.row) return void this.add("text", "image", name, layout);
    this.run += ` ${name} `;
    this.runSpot ??= layout;
  }

  /**
   * An icon that is hidden from screen readers says nothing, unless it is all that something clickable shows.
   * @param {LayoutNode} layout
   */
  isOrnament({ el, box }) {
    if (!isIcon(box) || !lineage(el, 3).some((up) => attr(up, "aria-hidden") === "true")) return false;
    const holder = this.open.at(-1)?.entry;
    return holder?.role !== "clickable" || !isIcon(holder.layout.box) || textOf(holder.el).trim() !== "";
  }
}

const hasLongCell = perElement((row) =>
  [...queryAll(row, "[role$=cell]")].some((cell) => textOf(cell).trim().length > 3),
);

/**
 * An empty element of a canvas's description, whose label is the text that is painted there.
 * @param {LayoutNode} layout
 */
const isPaintedText = ({ el, isInCanvas }) =>
  !firstElement(el) && Boolean(attr(el, "aria-label")) && !textOf(el).trim() && (isInCanvas || isInOverlay(el));

/** @param {Box} box */
const isIcon = (box) => box.right - box.left <= ICON && box.bottom - box.top <= ICON;

/**
 * Whether a control's content is lines of its own, and not its name.
 * @param {string} role
 */
const holdsLines = (role) => role === "listbox" || role === "canvas";

/**
 * A field that nobody can see, and that the Tab key or screen readers skip, only holds some widget's value for a form.
 * @param {LayoutNode} layout
 */
function isHelper({ el, computed, box }) {
  // A tick box in a clickable row often leaves the focus to that row.
  const skipped = matches(el, "[type=checkbox],[type=radio]")
    ? "[aria-hidden=true]"
    : "[tabindex^='-'],[aria-hidden=true]";
  return matches(el, skipped) && !matches(el, "[type=file]") && (computed.isFaint || isSliver(box, 2));
}

/**
 * A list with no size that clips its options is there for screen readers alone.
 * @param {LayoutNode} layout
 */
const isShut = ({ box, computed }) => isSliver(box) && computed.clips;

/**
 * A block that takes the focus under a name, as those of a block editor do.
 * @param {Element} el
 */
export const isNamedBlock = (el) =>
  takesFocus(el) && matches(el, "[aria-label]:not([aria-label='']),[aria-labelledby]");

/**
 * A row's text keeps a separator for each empty cell before it, so that its cells stay under their headers.
 * @type {(text: string, beganInCell: boolean) => string}
 */
const withoutOuterSeparators = (text, beganInCell) =>
  (beganInCell ? text.replace(/^\| ?/, "") : text).replace(/[| ]{1,200}$/, "");

/**
 * The role of a container that tells things apart, or "".
 * @type {(layout: LayoutNode, explicit: string) => string}
 */
function groupRole({ el, tag }, explicit) {
  if (Object.hasOwn(GROUP_ROLES, explicit)) return GROUP_ROLES[explicit];
  if (tag === "dialog") return "dialog";
  if (tag === "tr")
    return nextElement(firstElement(el) ?? el) || (isShort(el) && new Set(columnsOf(el)).size > 1) ? "row" : "";
  if (tag === "fieldset") return query(el, ":scope > legend") ? "group" : "";
  if (!(attr(el, "aria-label") || attr(el, "aria-labelledby"))) return "";
  return tag === "form"
    ? "form"
    : explicit === "group" || explicit === "tree"
      ? "group"
      : matches(el, "section,[role=region]")
        ? "region"
        : "";
}

/**
 * With `joinsCells`, it is for reading: the text of a table row is one entry, gauges are in, and ornaments are out.
 * @type {(root: Element, view: Box | null, joinsCells: boolean) => { entries: Entry[], layers: LayoutNode[] }}
 */
export function outline(root, view, joinsCells) {
  const outliner = new Outliner(joinsCells);
  traverse(root, view, outliner);
  outliner.flush();
  return outliner;
}
