use std::os::unix::fs::{PermissionsExt, symlink};

use serde_json::json;
use tempfile::TempDir;

use super::*;

const NEW: WriteOptions = WriteOptions { append: false, leading_newline: false, trailing_newline: true };
const MORE: WriteOptions = WriteOptions { append: true, ..NEW };

struct Folder {
    files: Files,
    home: TempDir,
}

impl Folder {
    fn new() -> Self {
        let home = tempfile::tempdir().unwrap();
        let browser = SharedBrowser::new(Default::default(), home.path()).unwrap();
        Self { files: Files::open(browser, home.path()).unwrap(), home }
    }

    fn at(&self, name: &str) -> ResolvedFile {
        self.files.resolve(name).unwrap()
    }

    async fn write(&self, name: &str, content: &str, options: WriteOptions) -> String {
        self.files.write(&self.at(name), content, options).await.unwrap_or_else(|error| format!("error: {error}"))
    }

    async fn read(&self, name: &str) -> String {
        self.files.read(&self.at(name)).await.map_or_else(|error| format!("error: {error}"), |long| long.content)
    }

    fn put(&self, name: &str, bytes: impl AsRef<[u8]>) -> PathBuf {
        let path = self.files.folder.join(name);
        fs::write(&path, bytes).unwrap();
        path
    }
}

#[tokio::test]
async fn names_are_cleaned_and_types_are_checked() {
    let folder = Folder::new();
    assert_eq!(folder.write("my notes (1).md", "", NEW).await, "Wrote file my notes (1).md");
    assert_eq!(folder.write("हिन्दी.txt", "", NEW).await, "Wrote file हिन्दी.txt");
    assert_eq!(folder.write("../a & b?.MD", "", NEW).await, "Wrote file a-b.MD (auto-corrected from '../a & b?.MD')");
    for (name, says) in [("notes", "no ending"), ("a.py", "unsupported"), ("a.png", "image"), ("a.xlsx", "binary")] {
        let said = folder.write(name, "", NEW).await;
        assert!(said.contains(says) && said.contains("jsonl, csv"), "{said}");
    }
    for name in ["", "..", "?.md", "a/", &"x".repeat(300)] {
        assert!(folder.files.resolve(name).is_err(), "{name}");
    }
    assert!(folder.write("new.txt", "", MORE).await.contains("there is no file"));
    assert_eq!([pdf_name("Orders: May / June"), pdf_name("?")], ["Orders May June.pdf", "page.pdf"]);
    assert!(unused(&folder.put("a.pdf", "")).ends_with("a (1).pdf"));
}

#[test]
fn the_policy_sees_where_a_link_leads() {
    let folder = Folder::new();
    let outside = folder.files.base.join("outside.txt");
    fs::write(&outside, "private").unwrap();
    symlink(&outside, folder.files.folder.join("link.txt")).unwrap();
    assert_eq!(folder.at("link.txt").path(), outside);
    assert_eq!(folder.files.listing(), "");
}

#[tokio::test]
async fn an_edit_keeps_the_rest_of_a_user_s_file() {
    let folder = Folder::new();
    let path = folder.put("q&a.csv", "\u{feff}name;sum\r\n\"Müller; Jo\";=A1\r\nold;2");
    fs::set_permissions(&path, PermissionsExt::from_mode(0o600)).unwrap();
    folder.files.replace(&folder.at("q&a.csv"), "A1\nold", "A1\nnew").unwrap();
    folder.write("q&a.csv", "=cmd;3", MORE).await;
    assert_eq!(fs::read_to_string(&path).unwrap(), "\u{feff}name;sum\r\n\"Müller; Jo\";=A1\r\nnew;2\n'=cmd;3\n");
    assert_eq!(path.metadata().unwrap().permissions().mode() & 0o777, 0o600);
    for (old, says) in [("", "is empty"), ("absent", "is not in")] {
        assert!(folder.files.replace(&folder.at("q&a.csv"), old, "x").unwrap_err().to_string().contains(says));
    }
}

#[tokio::test]
async fn bad_and_huge_files_are_named_as_such() {
    let folder = Folder::new();
    for (name, says) in [("a.pdf", "damaged"), ("a.docx", "damaged"), ("a.png", "not a PNG"), ("a.txt", "not UTF-8")] {
        let path = folder.put(name, b"caf\xe9");
        assert!(folder.read(name).await.contains(says), "{name}");
        assert!(folder.write(name, "x", MORE).await.starts_with("error: "));
        assert_eq!(fs::read(path).unwrap(), b"caf\xe9");
    }
    folder.put("b.txt", "x".repeat(100_000));
    assert!(
        folder.files.replace(&folder.at("b.txt"), "x", &"y".repeat(100_000)).unwrap_err().to_string().contains("16 MB")
    );
    let memory = folder.files.read(&folder.at("b.txt")).await.unwrap().summary;
    assert!(memory.len() < 1100 && memory.ends_with("99000 more characters are in the file."));
}

#[tokio::test]
async fn the_listing_is_current_and_bounded() {
    let folder = Folder::new();
    folder.write("todo.md", "- [ ] look", NEW).await;
    folder.write("a.md", "one", NEW).await;
    assert_eq!(
        (folder.files.listing().as_str(), folder.files.todo().as_str()),
        ("a.md (1 line): \"one\"", "- [ ] look")
    );
    folder.write("a.md", &"é".repeat(1000), MORE).await;
    assert_eq!(
        folder.files.listing(),
        format!("a.md (2 lines): \"one\\n{} […] {}\"", "é".repeat(196), "é".repeat(200))
    );
    (0..40).for_each(|number| drop(folder.put(&format!("{number}.txt"), "x")));
    assert!(folder.files.listing().ends_with("\nand 11 older files"));
}

#[tokio::test]
async fn a_saved_folder_is_restored_where_the_operator_says() {
    let folder = Folder::new();
    folder.put("extracted_content_3.md", "earlier");
    let file = |content: &str| json!({ "type": "MarkdownFile", "data": { "name": "report", "content": content } });
    let saved = json!({ "base_dir": folder.home.path().join("other"), "extracted_content_count": 3, "files": { "../report.md": file("# Done") } });
    let files = Files::open(folder.files.browser.clone(), folder.home.path()).unwrap();
    files.restore(&serde_json::from_value(saved).unwrap()).await.unwrap();
    assert_eq!(json!(files.state())["files"]["report.md"], file("# Done"));
    assert_eq!(files.save_extracted("later").unwrap(), "extracted_content_4.md");
    assert!(!folder.home.path().join("other").exists());
    files.delete().unwrap();
    assert!(!files.folder().exists() && folder.home.path().exists());
}
