//! Grids that draw only the rows and the columns in view.

use super::Reader;
use crate::harness::Response;

/// 24 rows of 6 columns, of which 9 rows and 4 columns are drawn. `script` may replace `text` and `onScroll`. A double
/// click opens an editor, and Enter sends its text to the site.
fn grid(script: &str) -> String {
    format!(
        "<style>#g div div {{ position: absolute; height: 20px; width: 100px }} input {{ width: 90px }}</style>
        <div id=g role=grid style='width: 300px; height: 160px; overflow: auto; position: relative'>
          <div id=b style='width: 600px; height: 500px'></div></div>
        <script>const edits = {{}}, span = (from, count, end) => [...Array(count).keys()].map(n => from + n).filter(n => n < end);
        let text = (r, c) => edits[[r, c]] ?? 'abcdef'[c] + r, onScroll = () => draw();
        const row = (top, role, textOf) => `<div role=row style='top: ${{top}}px'>` + span(g.scrollLeft / 100 | 0, 4, 6)
          .map(c => `<div role=${{role}} style='left: ${{c * 100}}px'>${{textOf(c)}}</div>`).join('') + '</div>';
        const draw = () => b.innerHTML = row(g.scrollTop, 'columnheader', c => 'col ' + 'ABCDEF'[c])
          + span(g.scrollTop / 20 | 0, 9, 24).map(r => row(20 + r * 20, 'gridcell', c => text(r, c))).join('');
        g.ondblclick = ({{ target }}) => {{
          const at = [target.parentNode.offsetTop / 20 - 1, target.offsetLeft / 100];
          target.innerHTML = '<input>';
          target.firstChild.focus();
          target.onkeydown = ({{ key, target: {{ value }} }}) => {{
            if (key == 'Enter' && value != 'bad') fetch('/cell', {{ method: 'POST', body: at + '=' + (edits[at] = value) }});
            if (key == 'Enter') draw();
          }};
        }};
        {script}; g.onscroll = () => onScroll(); draw()</script>"
    )
}

#[test]
fn a_cell_that_is_filled_in_late_is_not_read_early() {
    let rows = (0..24).map(|row| ["a", "b", "c", "d", "e", "f"].map(|column| format!("{column}{row}")).join(","));
    let lines: Vec<_> = std::iter::once("col A,col B,col C,col D,col E,col F".into()).chain(rows).collect();
    let late = "let timer; const own = text; text = (r, c) => timer && c == 4 ? 'soon ' + r : own(r, c);
        onScroll = () => { clearTimeout(timer); timer = setTimeout(() => { timer = 0; draw() }, 30); draw() }";
    Reader::new().collects(&grid(late), &lines.iter().map(String::as_str).collect::<Vec<_>>());
}

#[test]
fn a_row_out_of_view_counts_as_a_match() {
    let mut reader = Reader::new();
    let twins = grid("edits[[22, 0]] = 'a1'");
    reader.run(&twins, r#"fill "col B" near "a1" with "x""#).fails("matches 2");
    reader.reads(&twins, r#""col F" near "a1" number 2"#, "f22");
    let short = grid("g.ariaRowCount = 90");
    reader.run(&short, "read page as it").fails("declares 89 rows, and scrolling brings only 24");
}

#[test]
fn a_cell_out_of_view_is_set_and_read_back() {
    let mut reader = Reader::new();
    reader.site.respond("/cell", Response::json(200, "{}"));
    reader.run(&grid(""), r#"fill "col F" near "a21" with "bad""#).fails(r#"still holds "f21""#);
    reader.run(&grid(""), r#"fill "col F" near "a21" with "new""#).ok();
    assert_eq!(reader.site.bodies("/cell"), ["21,5=new"]);
}
