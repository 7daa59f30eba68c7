//! The page in a real browser, through WebDriver.

use crate::command::Running;
use crate::driver::{self, capabilities};
use crate::waiting::PATIENCE;
use fantoccini::actions::{InputSource, KeyAction, KeyActions};
use fantoccini::{Client, ClientBuilder, Locator};
use hyper_util::client::legacy::connect::HttpConnector;
use serde_json::{Value, json};
use std::time::{Duration, Instant};

pub use crate::driver::{Engine, chromium_flags};
pub use crate::waiting::wait_until;

pub struct Page {
    runtime: tokio::runtime::Runtime,
    client: Client,
    engine: Engine,
    pub downloads: tempfile::TempDir,
    _driver: Vec<Running>,
}

impl Page {
    #[track_caller]
    pub fn open(engine: Engine, width: u32, url: &str) -> Page {
        let (driver, port) = driver::start(engine);
        let runtime =
            tokio::runtime::Builder::new_current_thread().enable_all().build().expect("a runtime starts");
        let downloads = tempfile::tempdir().expect("there is a temporary folder");
        let mut builder = ClientBuilder::new(HttpConnector::new());
        builder.capabilities(
            capabilities(engine, width, downloads.path()).as_object().cloned().unwrap_or_default(),
        );
        let client = runtime
            .block_on(builder.connect(&format!("http://127.0.0.1:{port}")))
            .expect("the browser starts");
        let page = Page { runtime, client, engine, downloads, _driver: driver };
        page.load(url);
        page
    }

    /// Goes to a page that need not be ours.
    #[track_caller]
    pub fn visit(&self, url: &str) {
        for url in ["about:blank", url] {
            self.runtime.block_on(self.client.goto(url)).expect("the page loads");
        }
    }

    /// Does `work` inside the frame at this position.
    pub fn in_frame<T>(&self, position: u16, work: impl FnOnce() -> T) -> T {
        self.runtime.block_on(self.client.enter_frame(position)).expect("there is such a frame");
        let result = work();
        self.runtime.block_on(self.client.enter_parent_frame()).expect("it has a parent");
        result
    }

    /// Loads a URL afresh, and from then on notes the page's errors.
    #[track_caller]
    pub fn load(&self, url: &str) {
        self.visit(url);
        self.wait_for(
            "document.querySelector('#top') && !document.querySelector('.toolbar .primary:disabled')",
        );
        let _ = self.try_eval(
            "(window.errors = [], console.error = (...said) => errors.push(said.join(' ')),
              ['error', 'unhandledrejection'].forEach(type => addEventListener(type, event => errors.push(String(event.message ?? event.reason)))))",
        );
    }

    fn try_eval(&self, expression: &str) -> Result<Value, fantoccini::error::CmdError> {
        self.runtime.block_on(self.client.execute(&format!("return {expression}"), Vec::new()))
    }

    #[track_caller]
    pub fn eval(&self, expression: &str) -> Value {
        self.try_eval(expression).unwrap_or_else(|cause| panic!("{expression}: {cause}"))
    }

    #[track_caller]
    pub fn wait_for(&self, condition: &str) {
        let until = Instant::now() + PATIENCE;
        while self.try_eval(&format!("Promise.resolve({condition}).then(Boolean)")).ok()
            != Some(Value::Bool(true))
        {
            assert!(
                Instant::now() < until,
                "{:?} never reached {condition}. It shows:\n{}",
                self.engine,
                self.text("body")
            );
            std::thread::sleep(Duration::from_millis(100));
        }
    }

    #[track_caller]
    pub fn wait_for_text(&self, text: &str) {
        self.wait_for(&format!("document.body.innerText.includes({})", json!(text)));
    }

    /// The text of all that match, one on each line.
    pub fn text(&self, selector: &str) -> String {
        self.eval(&format!(
            "[...document.querySelectorAll({})].map(found => found.value ?? found.textContent).join('\\n')",
            json!(selector)
        ))
        .as_str()
        .unwrap_or_default()
        .to_owned()
    }

    pub fn count(&self, selector: &str) -> u64 {
        self.eval(&format!("document.querySelectorAll({}).length", json!(selector)))
            .as_u64()
            .unwrap_or_default()
    }

    #[track_caller]
    fn element(&self, selector: &str) -> fantoccini::elements::Element {
        self.wait_for(&format!("document.querySelector({})", json!(selector)));
        self.runtime.block_on(self.client.find(Locator::Css(selector))).expect("it was just there")
    }

    #[track_caller]
    pub fn click(&self, selector: &str) {
        let element = self.element(selector);
        self.eval(&format!(
            "document.querySelector({}).scrollIntoView({{ block: 'center' }})",
            json!(selector)
        ));
        self.runtime.block_on(element.click()).unwrap_or_else(|cause| panic!("{selector}: {cause}"));
    }

    /// Types into a field, or gives a file input a path.
    #[track_caller]
    pub fn send_keys(&self, selector: &str, text: &str) {
        self.runtime
            .block_on(self.element(selector).send_keys(text))
            .unwrap_or_else(|cause| panic!("{selector}: {cause}"));
    }

    /// Replaces a field's value at once, as pasting or choosing does.
    #[track_caller]
    pub fn fill(&self, field: &str, value: &str) {
        // A value that is set before the editor has loaded would hide the editor's own for good.
        let selector = format!("[data-field='{field}']:defined");
        self.element(&selector);
        self.eval(&format!(
            "(field => {{ field.value = {}; for (const type of ['input', 'change']) field.dispatchEvent(new Event(type, {{ bubbles: true }})); }})(document.querySelector({}))",
            json!(value),
            json!(selector)
        ));
    }

    /// The code that the editor has marked as faulty, once there is some. Each line of it is on one line.
    #[track_caller]
    pub fn marked_code(&self) -> String {
        let marked = ".cm-line:has(.cm-lintRange-error, .cm-lintPoint-error)";
        self.element(marked);
        self.text(marked)
    }

    /// Chooses from the export menu.
    #[track_caller]
    pub fn export(&self, action: &str) {
        self.click("#export summary");
        self.click(&format!("#export [data-do='{action}']"));
    }

    /// Presses a key wherever the focus is.
    pub fn press(&self, key: impl Into<char>) {
        let value = key.into();
        let keys =
            KeyActions::new("keyboard".into()).then(KeyAction::Down { value }).then(KeyAction::Up { value });
        self.runtime.block_on(self.client.perform_actions(keys)).expect("keys can be pressed");
    }

    /// Types key by key. A line break is Enter, pressed after a pause in which completions come up.
    pub fn type_keys(&self, text: &str) {
        const PAUSE: Duration = Duration::from_millis(350);
        let mut keys = KeyActions::new("keyboard".into());
        for character in text.chars() {
            let value = if character == '\n' { fantoccini::key::Key::Return.into() } else { character };
            if character == '\n' {
                keys = keys.pause(PAUSE);
            }
            keys = keys.then(KeyAction::Down { value }).then(KeyAction::Up { value });
        }
        self.runtime.block_on(self.client.perform_actions(keys)).expect("keys can be pressed");
    }

    /// Drops files, each a name and a text, on an element.
    #[track_caller]
    pub fn drop_files(&self, selector: &str, files: &[(&str, &str)]) {
        self.element(selector);
        self.eval(&format!(
            "((target, files, dataTransfer) => {{
                for (const [name, text] of files) dataTransfer.items.add(new File([text], name));
                const {{ x, y }} = target.getBoundingClientRect();
                target.dispatchEvent(new DragEvent('drop', {{ dataTransfer, clientX: x + 5, clientY: y + 5, bubbles: true, cancelable: true }}));
            }})(document.querySelector({}), {}, new DataTransfer())",
            json!(selector),
            json!(files)
        ));
    }

    #[track_caller]
    pub fn wait_for_run(&self) {
        self.wait_for("document.querySelector('#run').textContent === 'Run'");
    }

    #[track_caller]
    pub fn run(&self) {
        self.click("#run");
        self.wait_for_run();
    }

    /// Hides the page behind a new tab for a moment.
    pub fn visit_another_tab(&self) {
        let visit = async {
            let own = self.client.window().await?;
            self.client.switch_to_window(self.client.new_window(true).await?.handle).await?;
            tokio::time::sleep(Duration::from_millis(300)).await;
            self.client.switch_to_window(own).await
        };
        self.runtime.block_on(visit).expect("a tab opens");
    }

    /// Opens `url` in a second tab, does `work` there, and comes back.
    pub fn in_another_tab(&self, url: &str, work: impl FnOnce()) {
        let own = self.runtime.block_on(self.client.window()).expect("there is a window");
        let other = self.runtime.block_on(self.client.new_window(true)).expect("a tab opens").handle;
        self.runtime.block_on(self.client.switch_to_window(other)).expect("it is there");
        self.load(url);
        work();
        self.runtime.block_on(self.client.switch_to_window(own)).expect("it is still there");
    }

    pub fn go(&self, fragment: &str) {
        self.eval(&format!("new Promise(done => {{ addEventListener('hashchange', () => setTimeout(done), {{ once: true }}); location.hash = {}; }})", json!(fragment)));
    }

    /// Waits for a download whose name ends so.
    pub fn downloaded(&self, ending: &str) -> std::path::PathBuf {
        let found = || {
            let mut paths =
                std::fs::read_dir(self.downloads.path()).ok()?.flatten().map(|entry| entry.path());
            paths.find(|path| {
                path.to_string_lossy().ends_with(ending) && path.metadata().is_ok_and(|file| file.len() > 0)
            })
        };
        wait_until(ending, || found().is_some());
        found().expect("it was just there")
    }

    #[track_caller]
    pub fn assert_sound(&self) {
        assert_eq!(self.eval("window.errors ?? []"), json!([]));
        assert_eq!(
            self.eval("document.documentElement.scrollWidth <= innerWidth"),
            true,
            "the page scrolls sideways"
        );
        assert_eq!(
            self.eval("/\\b(NaN|inf|Infinity)\\b/.test(document.querySelector('#results')?.innerHTML)"),
            false
        );
    }
}

impl Drop for Page {
    fn drop(&mut self) {
        let _ = self.runtime.block_on(self.client.clone().close());
    }
}
