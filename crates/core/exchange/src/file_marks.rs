//! Where a file that travels has its version and its link. Such files are stored, so these marks never change.

pub const VERSION: u32 = 1;
pub const BEFORE_VERSION: &str = "<meta name=\"tickbench-file\" content=\"";
pub const BEFORE_LINK: &str = "<script type=\"text/plain\" id=\"tickbench-link\">";

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum FileFault {
    #[error("this file is from a newer version of tickbench (file format {0}). Open it in a browser")]
    Newer(u32),
    #[error("this file is cut short: its code and results are not whole. Ask for it again")]
    CutShort,
    #[error("this file is damaged: its code and results were changed or taken out. Ask for it again")]
    Damaged,
    #[error("this is too big for one file, which holds at most 64 MiB of code. Export it as a site")]
    TooBig,
}

/// The fragment of its link, if the text is such a file. Users' text in one is escaped, and so cannot pass for a mark.
pub fn fragment_in(text: &str) -> Option<Result<&str, FileFault>> {
    let (_, rest) = text.split_once(BEFORE_VERSION).filter(|_| text.trim_start().starts_with('<'))?;
    let is_whole = rest.contains("</html>");
    let fragment = rest.split_once(BEFORE_LINK).and_then(|(_, rest)| Some(rest.split_once("</script>")?.0));
    Some(match (rest.split('"').next().and_then(|digits| digits.parse().ok()), fragment) {
        (Some(version), _) if version > VERSION => Err(FileFault::Newer(version)),
        (Some(VERSION), Some(fragment)) => Ok(fragment),
        _ => Err(if is_whole { FileFault::Damaged } else { FileFault::CutShort }),
    })
}
