//! The command line.

use crate::Outcome;
use crate::suite::cargo::Variant;
use crate::targets::TargetName;
use clap::{Arg, ArgMatches, Args, CommandFactory, FromArgMatches, Parser, Subcommand};
use std::ffi::OsString;
use std::net::SocketAddr;
use std::path::PathBuf;
use tickbench_core::settings::{PARAM_PREFIX, Settings};
use tickbench_report::render::Format;
use tickbench_report::setting_help::{Input, SETTINGS};

const EXAMPLES: &str = "Examples:
  tickbench serve                                      the playground and the course
  tickbench run --filter dead --on native,chromium     a lesson's cases, side by side
  tickbench new mine && tickbench run mine             a suite of your own

Results go to stdout and progress to stderr.
Exit status: 0 on success, 1 when a case failed or a gate tripped, 2 on bad usage or input.";
const FORMATS: &str = "text, markdown, csv, json, jmh, html or svg";
const OTHER_JMH_FLAGS: [(&str, &str); 3] =
    [("prof", "profiler"), ("rf", "result-format"), ("rff", "result-file")];

/// Microbenchmarks that say whether to believe them, natively and in browsers.
#[derive(Parser)]
#[command(name = "tickbench", version, after_help = EXAMPLES, max_term_width = 110)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Measure a suite, and say which cases differ
    Run(Box<Run>),
    /// List a suite's cases
    List(List),
    /// Measure the clocks of each target
    Clock(Clock),
    /// Print the wasm of cases' timed loops; two cases stand side by side
    Code(Code),
    /// Serve the playground on this machine, and print its URL
    Serve(Serve),
    /// Make a crate with a small suite that runs as it is
    New(New),
    /// Show records, links, and the results of JMH or criterion
    Report(Report),
    /// Compare two stored records
    Compare(Compare),
    /// Print a link that holds a snippet, a small suite or a record
    Link(Link),
    /// Write the playground as a static site
    Export(Export),
    /// Print a completion script for a shell
    Completions { shell: clap_complete::Shell },
}

#[derive(Args, Clone, Default)]
pub struct SuiteArgs {
    /// A crate's folder, a .wasm suite, a snippet file or a link; the course if left out
    pub suite: Option<String>,
    /// In a crate: only this criterion benchmark file, or this binary
    #[arg(long, value_name = "NAME")]
    pub bench: Option<String>,
    /// In a crate: features to turn on
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    pub features: Vec<String>,
    /// Compile and natively run Rust from a link without asking. It runs with your rights
    #[arg(long)]
    pub trust: bool,
}

#[derive(Args, Default)]
pub struct TargetArgs {
    /// Where to run. Natively unless set, or in a browser that is found if the code needs one
    #[arg(long, value_name = "TARGETS", value_delimiter = ',', ignore_case = true)]
    pub on: Vec<TargetName>,
    /// Serve browsers without isolation, which gives their coarse clock
    #[arg(long)]
    pub no_isolation: bool,
    /// For our experiments: leave a browser's workers on any core, as a page must
    #[arg(long, hide = true)]
    pub no_pinning: bool,
    /// For --on remote: the address to listen on, as 192.168.1.5:8080; loopback unless set
    #[arg(long, value_name = "ADDRESS")]
    pub listen: Option<SocketAddr>,
}

#[derive(Args)]
pub struct Printing {
    #[arg(long, value_name = "F", default_value = "text", value_parser = Format::parse, help = FORMATS)]
    pub format: Format,
}

#[derive(Args)]
pub struct Gate {
    /// Exit 1 if a candidate is surely more than this much slower, allowing for the number of comparisons
    #[arg(long, value_name = "PERCENT", value_parser = percentage)]
    pub fail_if_slower: Option<f64>,
}

#[derive(Args)]
pub struct Run {
    #[command(flatten)]
    pub suite: SuiteArgs,
    /// Run one lesson as the page does, and print its conclusion
    #[arg(long, value_name = "SLUG", conflicts_with = "suite")]
    pub lesson: Option<String>,
    #[command(flatten)]
    pub targets: TargetArgs,
    /// Save the record, with every raw sample
    #[arg(long, value_name = "RECORD")]
    pub out: Option<PathBuf>,
    #[command(flatten)]
    pub printing: Printing,
    /// Also write the results in this format; as in JMH, json is JMH's JSON [JMH: -rf]
    #[arg(long, value_name = "F", value_parser = Format::parse)]
    pub result_format: Option<Format>,
    /// The file for that; jmh-result.json or the like unless set [JMH: -rff]
    #[arg(long, value_name = "FILE")]
    pub result_file: Option<PathBuf>,
    /// Keep the record and the built suite under this name
    #[arg(long, value_name = "NAME", conflicts_with = "build")]
    pub save_baseline: Option<String>,
    /// Run the build kept under this name against the present one, interleaved
    #[arg(long, value_name = "NAME", conflicts_with_all = ["build", "lesson"])]
    pub baseline: Option<String>,
    /// Compare another build with the usual one: simd128, or opt-level=s (0 to 3, s, z)
    #[arg(long, value_name = "BUILD", value_delimiter = ',', value_parser = Variant::parse, conflicts_with = "lesson")]
    pub build: Vec<Variant>,
    #[command(flatten)]
    pub gate: Gate,
    /// For our experiments: first do the whole run this many more times in the same browser, and
    /// save each record as RECORD.1 and so on
    #[arg(long, hide = true, default_value = "0", requires = "out")]
    pub rehearsals: u32,
    #[command(flatten)]
    pub settings: SettingArgs,
}

#[derive(Args)]
pub struct List {
    #[command(flatten)]
    pub suite: SuiteArgs,
    /// Only the cases whose name matches
    #[arg(long, value_name = "REGEX")]
    pub filter: Option<String>,
    #[command(flatten)]
    pub plain: TextOrJson,
}

#[derive(Args)]
pub struct TextOrJson {
    #[arg(long, value_name = "F", default_value = "text", value_parser = ["text", "json"])]
    pub format: String,
}

#[derive(Args)]
pub struct Clock {
    #[command(flatten)]
    pub targets: TargetArgs,
    #[command(flatten)]
    pub plain: TextOrJson,
}

#[derive(Args)]
pub struct Code {
    #[command(flatten)]
    pub suite: SuiteArgs,
    /// The cases to show
    #[arg(long, value_name = "REGEX")]
    pub filter: Option<String>,
}

#[derive(Args)]
pub struct Serve {
    #[command(flatten)]
    pub suite: SuiteArgs,
    /// Drafts are kept by address, so 8737 is tried first unless this is set; 0 takes any free port
    #[arg(long)]
    pub port: Option<u16>,
    /// Leave out the isolation headers, which gives the browser's coarse clock
    #[arg(long)]
    pub no_isolation: bool,
}

#[derive(Args)]
pub struct New {
    /// A folder that is empty or does not exist
    pub dir: PathBuf,
}

#[derive(Args)]
pub struct Report {
    /// Records, links, JMH's JSON or CSV, or criterion's result folders
    #[arg(required = true, value_name = "FILE|DIR|LINK")]
    pub inputs: Vec<String>,
    #[command(flatten)]
    pub printing: Printing,
}

#[derive(Args)]
pub struct Compare {
    pub old: PathBuf,
    pub new: PathBuf,
    #[command(flatten)]
    pub printing: Printing,
    #[command(flatten)]
    pub gate: Gate,
}

#[derive(Args)]
#[command(mut_arg("suite", |arg| arg.required(true).value_name("SUITE|RECORD").help("A snippet file, a .wasm suite, a crate's folder or a record")))]
pub struct Link {
    #[command(flatten)]
    pub suite: SuiteArgs,
    /// The site that the link opens
    #[arg(long, value_name = "URL", env = "TICKBENCH_BASE", default_value = "http://127.0.0.1:8737/")]
    pub base: String,
}

#[derive(Args)]
pub struct Export {
    #[command(flatten)]
    pub suite: SuiteArgs,
    /// The folder to write
    #[arg(long, value_name = "DIR")]
    pub out: PathBuf,
}

fn percentage(text: &str) -> Result<f64, &'static str> {
    let percent =
        text.trim_end_matches('%').trim().parse::<f64>().ok().filter(|percent| (0.0..=1e6).contains(percent));
    percent.map(|percent| percent / 100.0).ok_or("it takes a percentage, such as 5")
}

fn param(text: &str) -> Result<(String, String), &'static str> {
    let split = text.split_once('=').filter(|(_, values)| !values.trim().is_empty());
    split.map(|(name, values)| (name.trim().to_owned(), values.to_owned())).ok_or("it takes NAME=VALUE,VALUE")
}

/// A flag for each setting. The plan checks the values, so the page and the command refuse alike.
pub struct SettingArgs(pub Settings);

impl Args for SettingArgs {
    fn augment_args(command: clap::Command) -> clap::Command {
        let flags = SETTINGS.iter().map(|setting| {
            let jmh = if setting.jmh_flag.len() > 1 {
                format!(" [JMH: -{}]", setting.jmh_flag)
            } else {
                String::new()
            };
            let short = setting.jmh_flag.chars().next().filter(|_| setting.jmh_flag.len() == 1);
            let flag = Arg::new(setting.name)
                .long(setting.name)
                .short(short)
                .action(clap::ArgAction::Set)
                .help(format!("{}{jmh}", setting.help));
            match setting.input {
                // As in JMH, several patterns add up.
                Input::Text("REGEX") => flag.value_name("REGEX").action(clap::ArgAction::Append),
                Input::Text(value) => flag.value_name(value),
                Input::Choice(choices) => flag.value_name(choices.join("|")),
                Input::Switch(false) => flag
                    .num_args(0..=1)
                    .require_equals(true)
                    .default_missing_value("true")
                    .value_name("false"),
                Input::Switch(true) => flag
                    .long(format!("no-{}", setting.name))
                    .num_args(0)
                    .default_missing_value("false")
                    .help(format!("Do not: {}", setting.help.to_lowercase())),
            }
        });
        let params = Arg::new("param")
            .long("param")
            .short('p')
            .value_name("NAME=V,V")
            .value_parser(param)
            .action(clap::ArgAction::Append);
        let profiler = Arg::new("profiler")
            .long("profiler")
            .value_parser(["gc", "alloc"])
            .help("The same as --profile [JMH: -prof]");
        command
            .next_help_heading("Settings, which override what the code declares")
            .args(flags)
            .arg(params.help("Replace a param's values"))
            .arg(profiler)
    }

    fn augment_args_for_update(command: clap::Command) -> clap::Command {
        Self::augment_args(command)
    }
}

impl FromArgMatches for SettingArgs {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let mut settings = Settings::default();
        for setting in SETTINGS {
            let values: Vec<String> = matches.get_many(setting.name).into_iter().flatten().cloned().collect();
            settings.set(setting.name, values.join("|"));
        }
        for (name, values) in matches.get_many::<(String, String)>("param").into_iter().flatten() {
            settings.set(&format!("{PARAM_PREFIX}{name}"), values);
        }
        if matches.contains_id("profiler") {
            settings.set("profile", true);
        }
        if settings.get("threads") == Some("max") {
            settings.set("threads", crate::targets::native::cores());
        }
        Ok(SettingArgs(settings))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|parsed| *self = parsed)
    }
}

/// JMH spells long flags with one dash, which clap would read as several short ones.
fn from_jmh(word: OsString) -> OsString {
    let Some(flag) = word.to_str().and_then(|word| word.strip_prefix('-')) else { return word };
    let (flag, value) = flag.split_at(flag.find('=').unwrap_or(flag.len()));
    let mut known = SETTINGS.iter().map(|setting| (setting.jmh_flag, setting.name)).chain(OTHER_JMH_FLAGS);
    known
        .find(|(jmh, _)| jmh.len() > 1 && *jmh == flag)
        .map_or(word.clone(), |(_, long)| format!("--{long}{value}").into())
}

pub fn parse() -> Command {
    Cli::parse_from(std::env::args_os().map(from_jmh)).command
}

pub fn print_completions(shell: clap_complete::Shell) -> anyhow::Result<Outcome> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "tickbench", &mut script);
    crate::output::print(&String::from_utf8(script)?).map(|()| Outcome::Success)
}
