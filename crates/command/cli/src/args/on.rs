//! The values of `--on`.

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use clap::{Arg, Command};
use std::ffi::OsStr;
use tickbench_model::target::TargetKind;

#[derive(Clone)]
pub struct On {
    pub kind: TargetKind,
    /// For WebDriver.
    pub url: Option<String>,
}

fn named_targets() -> [PossibleValue; 8] {
    let value = |kind: TargetKind| PossibleValue::new(kind.name());
    [
        value(TargetKind::Native),
        value(TargetKind::Chromium).alias("chrome"),
        value(TargetKind::Firefox),
        value(TargetKind::Webkit),
        value(TargetKind::Node),
        value(TargetKind::Deno),
        value(TargetKind::Bun),
        value(TargetKind::Remote).help("Any browser that opens the URL that is printed"),
    ]
}

pub fn target_kind() -> impl TypedValueParser<Value = TargetKind> {
    PossibleValuesParser::new(named_targets()).try_map(|name| name.parse::<TargetKind>())
}

#[derive(Clone)]
pub struct OnParser;

impl TypedValueParser for OnParser {
    type Value = On;

    fn parse_ref(&self, command: &Command, arg: Option<&Arg>, value: &OsStr) -> Result<On, clap::Error> {
        let text = value.to_string_lossy();
        let (name, url) = text.split_once('=').unwrap_or((&text, ""));
        let is_webdriver = name.parse() == Ok(TargetKind::Webdriver);
        // Clap quotes a value that it refuses. So one that may hold a password is accepted here, and refused later
        // without being shown.
        if is_webdriver || text.contains(['=', ':', '@']) {
            return Ok(On {
                kind: TargetKind::Webdriver,
                url: Some(if is_webdriver { url } else { "" }.to_owned()),
            });
        }
        Ok(On { kind: target_kind().parse_ref(command, arg, value)?, url: None })
    }

    fn possible_values(&self) -> Option<Box<dyn Iterator<Item = PossibleValue> + '_>> {
        let webdriver = PossibleValue::new("webdriver=URL").help("A session on a W3C WebDriver endpoint");
        Some(Box::new(named_targets().into_iter().chain([webdriver])))
    }
}
