//! What wend reads is whole and right, or the step fails.

mod columns;
mod files;
mod grids;
mod paging;

use std::ops::Range;

use crate::harness::{Client, Reply, Site};

const HEAD: &str = "<table id=t><caption>Parts</caption><thead><tr><th>Part<th>Stock</thead><tbody id=b>";

fn rows(numbers: Range<usize>) -> String {
    numbers.map(|number| format!("<tr><td>p{number}<td>{}</td></tr>", 100 + number)).collect()
}

fn table(numbers: Range<usize>) -> String {
    format!("{HEAD}{}</table>", rows(numbers))
}

/// One browser and one site, for many pages.
struct Reader {
    site: Site,
    client: Client,
}

impl Reader {
    fn new() -> Self {
        Self { site: Site::serve(""), client: Client::with(&["--allow-host", "127.0.0.1", "--timeout", "1"]) }
    }

    /// Opens a page that has `rows(from, to)` for its scripts, and runs `steps` on it.
    fn run(&mut self, html: &str, steps: &str) -> Reply {
        let script = "<script>rows = (from, to) => Array.from({ length: to - from }, (_, n) => `<tr><td>p${from + n}<td>${100 + from + n}</td></tr>`).join('')</script>";
        self.site.page("/", &format!("{script}{html}"));
        self.client.run(&format!("open {}\n{steps}", self.site.origin))
    }

    /// Asserts that `collect` gives exactly these lines of CSV.
    #[track_caller]
    fn collects(&mut self, html: &str, lines: &[&str]) {
        let quoted: Vec<_> = lines.iter().map(|line| format!("{line:?}")).collect();
        self.run(html, "collect table as it").says(&format!("it: {} row", lines.len() - 1)).says(&quoted.join("\n"));
    }

    #[track_caller]
    fn reads(&mut self, html: &str, target: &str, value: &str) {
        self.run(html, &format!("read {target} as it")).says(&format!("it: {value:?}"));
    }
}

#[test]
fn an_editor_is_read_with_its_lines_and_a_list_shows_its_options() {
    let mut reader = Reader::new();
    let editor = |style: &str, html: &str| format!("<div contenteditable aria-label=Text style='{style}'>{html}</div>");
    let code = "<div>if a:</div><div><br></div><div><b>\tb</b>  = 1</div>";
    reader.reads(&editor("white-space: pre", code), "\"Text\"", "if a:\n\n\tb  = 1");
    reader.reads(&editor("white-space: pre-wrap", "a\n  b"), "\"Text\"", "a\n  b");
    let prose = "\n <p>One <b>bold</b>\n word</p>\n <p>&nbsp; Two<br>Three<br></p>";
    reader.reads(&editor("", prose), "\"Text\"", "One bold word\n  Two\nThree");
    let placed = "<div class=line style='position: absolute; top: 50px'>b</div>
        <div class=line style='position: absolute; top: 30px'></div><div class=line style='position: absolute; top: 10px'>a</div>";
    reader.reads(&editor("height: 90px", placed), "\"Text\"", "a\n\nb");
    let windowed = "<div>a</div><div contenteditable=false style='height: 900px'></div>";
    reader.run(&editor("", windowed), "read \"Text\" as it").fails("draws only the lines in view");

    let lists =
        "<select size=3><option>oak<option>ash<option hidden>fir</select><select><option>red<option>blue</select>
        <button onclick=say(1)>Listed</button><button onclick=say(2)>Unlisted</button>";
    reader
        .run(lists, "if \"ash\": click \"Listed\"\nif \"fir\": click \"Unlisted\"\nif \"blue\": click \"Unlisted\"")
        .ok();
    assert_eq!(reader.site.said(), ["1"]);
}
