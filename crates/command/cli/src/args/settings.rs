//! The flags that come from the table of settings, and JMH's spellings of them.

use clap::{Arg, ArgAction, ArgMatches, Args, FromArgMatches};
use std::ffi::OsString;
use tickbench_abi::settings::{PARAM_PREFIX, Settings};
use tickbench_model::plan::{Input, Setting, offered_settings};

const WHICH_CASES: &str = "Which cases";
pub const COMPARING: &str = "Before and after";
const CHECKS: &str = "Checks";
const OTHER_JMH_FLAGS: [(&str, &str); 3] =
    [("prof", "profiler"), ("rf", "result-format"), ("rff", "result-file")];

/// Without these, `-foe` would be read as `-f oe`.
const JMH_ONLY: [(&[&str], &str); 7] = [
    (&["foe"], "a case that fails is reported, the others run, and the exit status is 1"),
    (&["wbs"], "-bs sizes warm-up batches too"),
    (&["wm", "wmb"], "each case is warmed up alone, in its own forks"),
    (&["tg"], "a group's roles are set in its code, and -t runs more teams of them"),
    (&["si"], "threads always start together"),
    (
        &["gc", "jvm", "jvmArgs", "jvmArgsAppend", "jvmArgsPrepend"],
        "there is no JVM. --on chooses where to run",
    ),
    (&["lp", "lprof", "lrf"], "see `tickbench list` and `tickbench run --help`"),
];

/// hyperfine's flags, and ours for the same job.
const HYPERFINE: [(&[&str], &str); 4] = [
    (&["--prepare"], "--each runs code before each call"),
    (&["--runs", "--min-runs", "--max-runs"], "--forks sets how often a case is started afresh"),
    (&["--export-json", "--export-csv", "--export-markdown"], "--format takes json, csv and markdown"),
    (
        &["--parameter-list", "--parameter-scan"],
        "-p n=1,2,3 lists a param's values, and -p n=1..1k is a range",
    ),
];

fn param(text: &str) -> Result<(String, String), &'static str> {
    let split = text.split_once('=').filter(|(_, values)| !values.trim().is_empty());
    split.map(|(name, values)| (name.trim().to_owned(), values.to_owned())).ok_or("it takes NAME=VALUE,VALUE")
}

/// Blank text would stand for the default.
fn not_blank(text: &str) -> Result<String, &'static str> {
    if text.trim().is_empty() { Err("it needs a value") } else { Ok(text.to_owned()) }
}

fn heading(setting: &Setting) -> &'static str {
    match (setting.input, setting.jmh_flag) {
        _ if setting.name == "fail-if-slower" => COMPARING,
        (Input::Pattern, _) => WHICH_CASES,
        (Input::Switch(_), _) => CHECKS,
        (_, Some(_)) => "Forks and batches, as in JMH",
        (_, None) => "Effort and verdicts",
    }
}

fn flag_for(setting: &Setting) -> Arg {
    let flag =
        Arg::new(setting.name).long(setting.label).action(ArgAction::Set).help_heading(heading(setting));
    let flag = match setting.jmh_flag {
        Some(letter) if letter.len() == 1 => flag.short(letter.chars().next()).help(setting.help()),
        Some(word) => flag.help(format!("{} [JMH: -{word}]", setting.help())),
        None => flag.help(setting.help()),
    };
    match setting.input {
        Input::Pattern => flag.value_name("REGEX").action(ArgAction::Append),
        Input::Text(value) => flag.value_name(value).value_parser(not_blank),
        Input::Choice(choices) => flag.value_name(choices.join("|")).value_parser(not_blank),
        Input::Switch(false) => flag
            .num_args(0..=1)
            .require_equals(true)
            .default_missing_value("true")
            .value_name("false")
            .value_parser(not_blank),
        Input::Switch(true) => flag
            .long(format!("no-{}", setting.name))
            .num_args(0)
            .default_missing_value("false")
            .help(format!("Do not: {}", setting.help().to_lowercase())),
    }
}

/// A flag for each setting. The plan checks the values, so the page and the command refuse alike.
pub struct SettingArgs(pub Settings);

impl Args for SettingArgs {
    fn augment_args(command: clap::Command) -> clap::Command {
        let params = Arg::new("param")
            .long("param")
            .short('p')
            .value_name("NAME=V,V")
            .value_parser(param)
            .action(ArgAction::Append);
        let profiler = Arg::new("profiler")
            .long("profiler")
            .value_parser(["gc", "alloc"])
            .help("The same as --allocations [JMH: -prof]");
        command
            .args(offered_settings().map(flag_for))
            .arg(params.help("A param's values. In eval, this declares it").help_heading(WHICH_CASES))
            .arg(profiler.help_heading(CHECKS))
    }

    fn augment_args_for_update(command: clap::Command) -> clap::Command {
        Self::augment_args(command)
    }
}

impl FromArgMatches for SettingArgs {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let mut settings = Settings::default();
        for setting in offered_settings() {
            let values: Vec<String> = matches.get_many(setting.name).into_iter().flatten().cloned().collect();
            settings.set(setting.name, values.join("|"));
        }
        for (name, values) in matches.get_many::<(String, String)>("param").into_iter().flatten() {
            // As in JMH, the values of a param that is named twice add up.
            let name = format!("{PARAM_PREFIX}{name}");
            settings.set(
                &name,
                settings.get(&name).map_or(values.clone(), |earlier| format!("{earlier},{values}")),
            );
        }
        if matches.contains_id("profiler") {
            settings.set("profile", true);
        }
        if settings.get("threads") == Some("max") {
            settings.set("threads", tickbench_targets::native::cores());
        }
        Ok(SettingArgs(settings))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|parsed| *self = parsed)
    }
}

/// The command line, with JMH's spellings turned into ours.
pub fn from_jmh(mut words: impl Iterator<Item = OsString>) -> anyhow::Result<Vec<OsString>> {
    let mut ours: Vec<OsString> = Vec::new();
    while let Some(word) = words.next() {
        if word == "--" {
            ours.extend([word].into_iter().chain(words));
            break;
        }
        let text = word.to_str().unwrap_or_default();
        let flag = text.strip_prefix('-').and_then(|rest| rest.split('=').next()).unwrap_or_default();
        if let Some((_, why)) = JMH_ONLY.iter().find(|(flags, _)| flags.contains(&flag)) {
            anyhow::bail!("JMH's -{flag} has no counterpart: {why}");
        }
        if let Some((_, ours)) =
            HYPERFINE.iter().find(|(flags, _)| flags.contains(&format!("-{flag}").as_str()))
        {
            anyhow::bail!("-{flag} is hyperfine's. Here, {ours}");
        }
        let is_patterns = !text.is_empty() && ours.last().is_some_and(|before| before == "-e");
        ours.push(if is_patterns { either_pattern(text).into() } else { long_flag(word) });
    }
    Ok(ours)
}

/// JMH's `-e a,b` is two patterns. A comma inside brackets belongs to its pattern.
fn either_pattern(list: &str) -> String {
    let mut depth = 0;
    let character = |character: char| {
        depth += i32::from("([{".contains(character)) - i32::from(")]}".contains(character));
        if character == ',' && depth == 0 { '|' } else { character }
    };
    list.chars().map(character).collect()
}

/// JMH spells long flags with one dash, which clap would read as several short ones.
fn long_flag(word: OsString) -> OsString {
    let Some(flag) = word.to_str().and_then(|word| word.strip_prefix('-')) else { return word };
    let (flag, value) = flag.split_at(flag.find('=').unwrap_or(flag.len()));
    let of_settings = offered_settings().filter_map(|setting| Some((setting.jmh_flag?, setting.name)));
    let mut known = of_settings.chain(OTHER_JMH_FLAGS);
    known
        .find(|(jmh, _)| jmh.len() > 1 && *jmh == flag)
        .map_or(word.clone(), |(_, long)| format!("--{long}{value}").into())
}
