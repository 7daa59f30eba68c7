//! The command line.

mod help;
mod on;
mod settings;

use crate::guesses;
use clap::{Args, CommandFactory, FromArgMatches, Parser, Subcommand};
use on::{On, OnParser, target_kind};
use settings::{COMPARING, SettingArgs};
use std::net::SocketAddr;
use std::path::PathBuf;
use tickbench_abi::protocol::Language;
use tickbench_builder::{COptions, Features, SuiteRequest, Switches, Variant};
use tickbench_compare::ComparedWith;
use tickbench_model::c_files::language_of_source;
use tickbench_model::snippet::parse_language;
use tickbench_model::target::TargetKind;
use tickbench_report::render::Format;
use tickbench_targets::TargetOptions;

const LANGUAGES: &str = "js, ts, wat, rust, c or cpp; js unless set";
const FORMATS: &str =
    "text, details (text with every column), markdown, csv, json, jmh, jmh-csv, html or svg";
const BUILDS: &str = "Compare other builds with the usual one, as simd128+lto=fat,wasm-opt=3,allocator=talc or a .wasm file. A comma parts builds, and a plus joins switches";
const BUILDING: &str = "Building";
const WHERE: &str = "Where";
const OUTPUT: &str = "Output";

/// Microbenchmarks that say whether to believe them, natively and in browsers.
#[derive(Parser)]
#[command(name = "tickbench", version, before_help = help::EXAMPLES, after_help = help::STATUSES, max_term_width = 110)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Time pieces of code, and say which is fastest
    #[command(before_help = help::EVAL_EXAMPLES, after_help = help::WORDS)]
    Eval(Box<Eval>),
    /// Measure a file or a crate, and say which cases differ
    #[command(before_help = help::RUN_EXAMPLES, after_help = help::WORDS)]
    Run(Box<Run>),
    /// List a suite's cases
    List {
        #[command(flatten)]
        suite: SuiteArgs,
        /// Only the cases whose name matches
        #[arg(long, value_name = "REGEX")]
        filter: Option<String>,
        #[command(flatten)]
        plain: TextOrJson,
    },
    /// Measure the clocks of each target
    Clock {
        #[command(flatten)]
        targets: TargetArgs,
        #[command(flatten)]
        plain: TextOrJson,
    },
    /// Say where the time goes, function by function
    #[command(before_help = help::PROFILE_EXAMPLES)]
    Profile(Box<Profile>),
    /// Find the fastest wasm build, and explain the gap to native
    Tune(Tune),
    /// Print the wasm or machine code of cases' timed loops
    Code {
        #[command(flatten)]
        suite: SuiteArgs,
        /// The cases to show
        #[arg(long, value_name = "REGEX")]
        filter: Option<String>,
        /// With native: machine code, its hot instructions marked, beside the wasm
        #[arg(long, value_name = "TARGETS", value_delimiter = ',', ignore_case = true, value_parser = target_kind())]
        on: Vec<TargetKind>,
        /// Show each case at this git revision, beside the working tree's
        #[arg(long, value_name = "REV")]
        against: Option<String>,
        #[arg(long, value_name = "BUILD", value_delimiter = ',', value_parser = Variant::parse, help = BUILDS, conflicts_with = "against")]
        build: Vec<Variant>,
    },
    /// Serve the playground on this machine, and print its URL
    Serve {
        #[command(flatten)]
        suite: SuiteArgs,
        /// Drafts are kept by address, so 8737 is tried first unless this is set; 0 takes any free port
        #[arg(long)]
        port: Option<u16>,
        /// Leave out the isolation headers, which gives the browser's coarse clock
        #[arg(long)]
        no_isolation: bool,
    },
    /// Open a live room, and print the presenter's and attendees' URLs
    Room(Room),
    /// Write a snippet file, or a Rust suite, that runs as it is
    New {
        /// A new file such as x.toml, or for a suite a folder that is empty or does not exist
        #[arg(value_name = "FILE.toml|DIR")]
        path: PathBuf,
        #[arg(long, value_name = "L", value_parser = parse_language, help = LANGUAGES)]
        language: Option<Language>,
    },
    /// Show records, links, and the results of JMH or criterion
    Report {
        /// Records, links, a folder from --history, JMH's JSON or CSV, or criterion's result folders
        #[arg(required = true, value_name = "FILE|DIR|LINK")]
        inputs: Vec<String>,
        #[command(flatten)]
        printing: Printing,
    },
    /// Compare two stored records
    Compare {
        old: PathBuf,
        new: PathBuf,
        #[command(flatten)]
        printing: Printing,
        /// Exit 1 if a case is surely more than this much slower, and 3 if that cannot be told
        #[arg(long, value_name = "PERCENT", value_parser = percentage, help_heading = COMPARING)]
        fail_if_slower: Option<f64>,
    },
    /// Print a link that holds a snippet, a small suite or a record
    #[command(mut_arg("suite", |arg| arg.required_unless_present("base").value_name("SUITE|RECORD").help("A snippet file, a .wasm suite, a crate's folder or a record")))]
    Link {
        #[command(flatten)]
        suite: SuiteArgs,
        /// The site that the link opens. Given alone, it is kept for later links. TICKBENCH_BASE sets it too
        #[arg(long, value_name = "URL")]
        base: Option<String>,
        /// Leave out a snippet's build, so that the link fits a chat. Running it then takes a compiler
        #[arg(long)]
        source_only: bool,
        #[arg(long, value_name = "BUILD", value_delimiter = ',', value_parser = Variant::parse, help = BUILDS, conflicts_with = "source_only")]
        build: Vec<Variant>,
    },
    /// Write one HTML file that runs anywhere, or a static site
    Export(Export),
    /// In GitHub Actions: put a record's results on the pull request
    Comment {
        /// If there is no such file, the comment says that the benchmarks did not run
        record: PathBuf,
        /// Tells this comment from those of other suites
        #[arg(long, default_value = "tickbench")]
        name: String,
    },
    /// Print a completion script for a shell
    Completions { shell: clap_complete::Shell },
}

#[derive(Args)]
pub struct SuiteArgs {
    /// A crate's folder, a JavaScript, TypeScript or C++ file, a snippet file or - for one on standard input, a .wasm suite, or a link or a file that holds one; the course if left out
    #[arg(index = 1)]
    suite: Option<String>,
    /// After C or C++: further sources. After a .wasm suite: other builds of it, to compare with it
    #[arg(index = 2, value_name = "MORE", value_parser = further_file)]
    more: Vec<String>,
    #[command(flatten)]
    c: CArgs,
    /// In a crate: only this benchmark file, or this binary
    #[arg(long, value_name = "NAME", help_heading = BUILDING)]
    bench: Option<String>,
    /// In a crate: features to turn on
    #[arg(long, value_name = "LIST", value_delimiter = ',', help_heading = BUILDING)]
    features: Vec<String>,
    /// In a crate: turn on every feature
    #[arg(long, help_heading = BUILDING)]
    all_features: bool,
    /// In a crate: leave out the default features
    #[arg(long, help_heading = BUILDING)]
    no_default_features: bool,
    /// Let code from a link leave the sandbox without asking. It runs with your rights
    #[arg(long, help_heading = BUILDING)]
    trust: bool,
}

#[derive(Args)]
pub struct CArgs {
    /// In C and C++: a further folder with headers
    #[arg(short = 'I', long, value_name = "DIR", help_heading = BUILDING)]
    include: Vec<String>,
    /// In C and C++: a macro
    #[arg(short = 'D', long, value_name = "NAME[=VALUE]", help_heading = BUILDING)]
    define: Vec<String>,
    /// In C and C++: the standard, such as c11 or c++17
    #[arg(long = "std", value_name = "STANDARD", help_heading = BUILDING)]
    standard: Option<String>,
}

#[derive(Args)]
pub struct TargetArgs {
    /// Where to run, such as native,node,chromium; where the code belongs unless set
    #[arg(long, value_name = "TARGETS", value_delimiter = ',', ignore_case = true, value_parser = OnParser, help_heading = WHERE)]
    on: Vec<On>,
    /// For --on webdriver=URL: JSON capabilities, or a list of them with a session for each
    #[arg(long, value_name = "FILE", help_heading = WHERE)]
    capabilities: Option<PathBuf>,
    /// Serve browsers without isolation, which gives their coarse clock
    #[arg(long, help_heading = WHERE)]
    no_isolation: bool,
    /// For our experiments: leave a browser's workers on any core, as a page must
    #[arg(long, hide = true)]
    no_pinning: bool,
    /// For --on remote or webdriver: where browsers reach us, as 0.0.0.0:8080; loopback unless set
    #[arg(long, value_name = "ADDRESS", help_heading = WHERE)]
    listen: Option<SocketAddr>,
}

#[derive(Args)]
pub struct Printing {
    #[arg(long, value_name = "F", default_value = "text", value_parser = Format::parse, help = FORMATS, help_heading = OUTPUT)]
    pub format: Format,
}

#[derive(Args)]
#[group(multiple = false)]
pub struct ComparisonArgs {
    /// Run the build kept under this name against the present one, interleaved
    #[arg(long, value_name = "NAME", help_heading = COMPARING)]
    baseline: Option<String>,
    /// Build this git revision beside the working tree, and run the two interleaved. With OLD..NEW, find the commits that changed each case
    #[arg(long, value_name = "REV", help_heading = COMPARING)]
    against: Option<String>,
    #[arg(long, value_name = "BUILD", value_delimiter = ',', value_parser = Variant::parse, help = BUILDS, help_heading = COMPARING)]
    build: Vec<Variant>,
}

#[derive(Args)]
#[command(mut_arg("suite", |arg| arg.required(true).help("A crate's folder, a Rust snippet, a .wasm suite or a link")))]
pub struct Tune {
    #[command(flatten)]
    pub suite: SuiteArgs,
    /// The browser or runtime to tune for; the first browser that is installed unless set
    #[arg(long, value_name = "TARGET", value_delimiter = ',', ignore_case = true, value_parser = target_kind())]
    pub on: Vec<TargetKind>,
    /// Tune for the cases whose name matches
    #[arg(long, value_name = "REGEX")]
    pub filter: Option<String>,
    /// End within about this long, as 2min
    #[arg(long, value_name = "TIME")]
    pub budget: Option<String>,
    /// More switches to try, such as features=simd
    #[arg(long, value_name = "SWITCHES", value_delimiter = ',', value_parser = Switches::parse)]
    pub build: Vec<Switches>,
    /// Save the record
    #[arg(long, value_name = "RECORD", help_heading = OUTPUT)]
    pub out: Option<PathBuf>,
    #[command(flatten)]
    pub printing: Printing,
}

#[derive(Args)]
pub struct Profile {
    #[command(flatten)]
    pub suite: SuiteArgs,
    #[command(flatten)]
    pub targets: TargetArgs,
    /// svg and html are flame graphs, and speedscope is the file of that viewer
    #[arg(long, value_name = "F", default_value = "text", value_parser = tickbench_report::profile::FORMATS, help_heading = OUTPUT)]
    pub format: String,
    /// Save the record. Given in place of the suite, it is shown again in any format
    #[arg(long, value_name = "RECORD", help_heading = OUTPUT)]
    pub out: Option<PathBuf>,
    #[command(flatten)]
    pub compared_with: ComparisonArgs,
    #[command(flatten)]
    pub settings: SettingArgs,
}

#[derive(Args)]
pub struct Eval {
    /// Each is a case, and the first is the baseline. Its last expression is its result, unless a semicolon follows it in Rust or C. Put -- before one that begins with -
    #[arg(required = true)]
    pub code: Vec<String>,
    /// Code that runs first, untimed. The cases see what it declares or imports
    #[arg(long, value_name = "CODE")]
    pub setup: Vec<String>,
    /// Code that runs untimed before each call. In JavaScript, its value is that call's input
    #[arg(long, value_name = "CODE")]
    pub each: Option<String>,
    #[arg(long, value_name = "L", value_parser = parse_language, help = LANGUAGES)]
    pub language: Option<Language>,
    #[command(flatten)]
    pub c: CArgs,
    #[command(flatten)]
    pub measuring: Measuring,
}

#[derive(Args)]
pub struct Run {
    #[command(flatten)]
    pub suite: SuiteArgs,
    /// Run one lesson as the page does, and print its conclusion
    #[arg(long, value_name = "SLUG", conflicts_with_all = ["suite", "baseline", "against", "build", "history"])]
    pub lesson: Option<String>,
    #[command(flatten)]
    pub measuring: Measuring,
}

// The flags that `run` and `eval` share.
#[derive(Args)]
pub struct Measuring {
    #[command(flatten)]
    pub targets: TargetArgs,
    /// Save the record, with every raw batch
    #[arg(long, value_name = "RECORD", help_heading = OUTPUT)]
    pub out: Option<PathBuf>,
    #[command(flatten)]
    pub printing: Printing,
    /// Also write the results in this format; as in JMH, json and csv are JMH's own [JMH: -rf]
    #[arg(long, value_name = "F", value_parser = Format::parse, help_heading = OUTPUT)]
    pub result_format: Option<Format>,
    /// The file for that; jmh-result.json or the like unless set [JMH: -rff]
    #[arg(long, value_name = "FILE", help_heading = OUTPUT)]
    pub result_file: Option<PathBuf>,
    /// Keep the record and the built suite under this name
    #[arg(long, value_name = "NAME", conflicts_with = "build", help_heading = COMPARING)]
    pub save_baseline: Option<String>,
    /// Add a small record to this folder: HEAD against its parent, and against the revision that --against pins
    #[arg(long, value_name = "DIR", conflicts_with_all = ["build", "baseline", "save_baseline"], help_heading = COMPARING)]
    pub history: Option<PathBuf>,
    #[command(flatten)]
    pub compared_with: ComparisonArgs,
    #[command(flatten)]
    pub settings: SettingArgs,
}

#[derive(Args)]
pub struct Export {
    #[command(flatten)]
    pub suite: SuiteArgs,
    /// An .html file, for a suite or a record. Or a folder, for the playground, a suite or a history
    #[arg(long, value_name = "FILE.html|DIR")]
    pub out: PathBuf,
    #[command(flatten)]
    pub extras: SiteExtras,
}

#[derive(Args, Clone, Copy, Default, PartialEq)]
pub struct SiteExtras {
    /// In a suite's site: include the course
    #[arg(long)]
    pub course: bool,
    /// Include clang, so that readers can edit C and C++ and try the lessons' fixes. It adds 27 MB, which only they fetch
    #[arg(long)]
    pub compiler: bool,
    /// Record the course natively on this machine, and show that beside each reader's run
    #[arg(long)]
    pub native: bool,
}

#[derive(Args)]
pub struct Room {
    #[command(flatten)]
    pub suite: SuiteArgs,
    /// The address and port to listen on; every address, and port 8738 if it is free, unless set
    #[arg(long, value_name = "ADDRESS")]
    pub listen: Option<SocketAddr>,
    /// The URL that attendees open, if that is a proxy's or the name in a certificate
    #[arg(long, value_name = "URL")]
    pub base: Option<String>,
    /// Serve HTTPS with this certificate chain, in PEM form
    #[arg(long, value_name = "FILE")]
    pub cert: Option<PathBuf>,
    /// Its private key, unless the same file holds that
    #[arg(long, value_name = "FILE", requires = "cert")]
    pub key: Option<PathBuf>,
    /// Where the room is kept. A file that is there already is opened again
    #[arg(long, value_name = "FILE", default_value = "tickbench-room.jsonl")]
    pub journal: PathBuf,
    /// Record the course natively on this machine, and show that beside each attendee's run
    #[arg(long)]
    pub native: bool,
}

#[derive(Args)]
pub struct TextOrJson {
    #[arg(long, value_name = "F", default_value = "text", value_parser = ["text", "json"])]
    format: String,
}

fn is_module(path: &str) -> bool {
    matches!(Variant::parse(path), Ok(Variant::ReadyMade(_)))
}

fn further_file(path: &str) -> Result<String, &'static str> {
    let is_known = is_module(path) || language_of_source(path).is_some();
    is_known.then(|| path.to_owned()).ok_or("only C and C++ sources or .wasm files can follow the suite. Headers are found beside it, or with -I. Choose cases with --filter. To compare two scripts, export a function for each from one file")
}

fn percentage(text: &str) -> Result<f64, &'static str> {
    let percent =
        text.trim_end_matches('%').trim().parse::<f64>().ok().filter(|percent| (0.0..=1e6).contains(percent));
    percent.map(|percent| percent / 100.0).ok_or("it takes a percentage, such as 5")
}

impl From<SuiteArgs> for SuiteRequest {
    fn from(args: SuiteArgs) -> SuiteRequest {
        let features = Features {
            named: args.features,
            has_all: args.all_features,
            lacks_default: args.no_default_features,
        };
        let c_options = COptions { sources: args.more, ..args.c.into() };
        SuiteRequest {
            c_options: c_options
                .seen_from(args.suite.as_deref().filter(|name| *name != "-").unwrap_or(".").as_ref()),
            name: args.suite,
            bench: args.bench,
            features,
            is_trusted: args.trust,
            ..SuiteRequest::default()
        }
    }
}

impl From<CArgs> for COptions {
    fn from(CArgs { include, define, standard }: CArgs) -> COptions {
        COptions { sources: Vec::new(), include, define, standard }
    }
}

impl From<TargetArgs> for TargetOptions {
    fn from(TargetArgs { on, capabilities, no_isolation, no_pinning, listen }: TargetArgs) -> TargetOptions {
        TargetOptions {
            kinds: on.iter().map(|target| target.kind).collect(),
            webdriver_urls: on.into_iter().filter_map(|target| target.url).collect(),
            capabilities_path: capabilities,
            lacks_isolation: no_isolation,
            lacks_pinning: no_pinning,
            listen,
            ..TargetOptions::default()
        }
    }
}

impl From<ComparisonArgs> for ComparedWith {
    fn from(ComparisonArgs { baseline, against, build }: ComparisonArgs) -> ComparedWith {
        ComparedWith { variants: build, baseline, against }
    }
}

impl ComparisonArgs {
    /// Takes over the modules that follow the suite.
    pub fn with_modules_of(self, suite: &mut SuiteArgs) -> anyhow::Result<ComparisonArgs> {
        let modules =
            suite.more.extract_if(.., |path| is_module(path)).map(|path| Variant::ReadyMade(path.into()));
        let modules: Vec<Variant> = modules.collect();
        let has_other_side = self.baseline.is_some() || self.against.is_some() || !self.build.is_empty();
        anyhow::ensure!(
            modules.is_empty() || !has_other_side,
            "other .wasm files cannot be used with --baseline, --against or --build"
        );
        Ok(ComparisonArgs { build: [modules, self.build].concat(), ..self })
    }
}

impl TextOrJson {
    pub fn is_json(&self) -> bool {
        self.format == "json"
    }
}

pub fn parse() -> Cli {
    let parsed = match settings::from_jmh(std::env::args_os()) {
        Ok(words) => {
            let is_brief = words.iter().any(|word| word == "-h");
            let command = if is_brief { help::brief(Cli::command()) } else { Cli::command() };
            command.try_get_matches_from(words).and_then(|matches| Cli::from_arg_matches(&matches))
        }
        Err(cause) => Err(Cli::command().error(clap::error::ErrorKind::UnknownArgument, cause)),
    };
    parsed.unwrap_or_else(|error| {
        let error = without_urls(error);
        let _ = error.print();
        if error.use_stderr() {
            guesses::say_right_line();
        }
        std::process::exit(error.exit_code())
    })
}

/// Hides URLs in a usage error. It quotes the bad argument, and a URL may hold a key.
fn without_urls(mut error: clap::Error) -> clap::Error {
    use clap::error::{ContextKind, ContextValue};
    for kind in [ContextKind::InvalidArg, ContextKind::InvalidValue, ContextKind::InvalidSubcommand] {
        if error.get(kind).is_some_and(|word| word.to_string().contains("://")) {
            error.insert(kind, ContextValue::String("URL".into()));
            error.remove(ContextKind::Suggested);
        }
    }
    error
}
