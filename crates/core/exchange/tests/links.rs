// proptest needs a source of entropy even when it is seeded.
#![cfg(not(target_family = "wasm"))]

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use tickbench_exchange::link::{Link, LinkError, MAX_INFLATED_BYTES, Subject, links_in, merge_all};
use tickbench_model::snippet::{Snippet, SnippetCase};
use tickbench_report::figures::Run;

fn link(title: &str, code: &str, module: Option<Vec<u8>>) -> Link {
    let cases = vec![SnippetCase { name: title.into(), code: code.into(), ..SnippetCase::default() }];
    Link::new(
        Subject::Snippet(Snippet { title: title.into(), cases, ..Snippet::default() }),
        module,
        [("seed", "7")].into_iter().collect(),
    )
}

fn any_link() -> impl Strategy<Value = Link> {
    (any::<String>(), any::<String>(), any::<Option<Vec<u8>>>())
        .prop_map(|(title, code, module)| link(&title, &(code + "\0\n"), module))
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_link_survives(link in any_link()) {
        prop_assert_eq!(Link::decode(&link.encode().unwrap()), Ok(link));
    }

    #[test]
    fn any_cut_is_called_a_cut(link in any_link(), at in any::<prop::sample::Index>()) {
        let fragment = link.encode().unwrap();
        prop_assert_eq!(Link::decode(&fragment[..at.index(fragment.len()).max(2)]), Err(LinkError::CutShort));
    }

    #[test]
    fn any_changed_character_is_an_error(link in any_link(), at in any::<prop::sample::Index>(), other in any::<char>()) {
        let mut characters: Vec<char> = link.encode().unwrap().chars().collect();
        prop_assume!(std::mem::replace(at.get_mut(&mut characters), other) != other);
        prop_assert!(Link::decode(&String::from_iter(characters)).is_err());
    }

    #[test]
    fn any_snippet_survives_its_file(title in any::<String>(), code in "(\\PC|[\\r\\n\\t\"'\\\\])*") {
        let Subject::Snippet(snippet) = link(&title, &code, None).subject else { unreachable!() };
        prop_assert_eq!(Snippet::from_toml(&snippet.to_toml()), Ok(snippet));
    }

    #[test]
    fn highlighting_never_changes_the_text(code in "(\\PC|[\\n\"'`/*;(\\\\])*") {
        let markup = tickbench_report::highlight::highlight(&code, tickbench_abi::protocol::Language::Js).into_string();
        let text: String = markup.split('<').map(|piece| piece.split_once('>').map_or(piece, |(_, text)| text)).collect();
        prop_assert_eq!(text, maud::html! { (code) }.into_string());
    }
}

#[test]
fn what_chat_programs_do_is_undone() {
    let link = link("Привет 🎉", "return 1;", None);
    let url = format!("https://example.org/a/#{}", link.encode().unwrap());
    let wrapped = format!("{}\r\n> {}", &url[..60], &url[60..]);
    for mangled in [
        format!("{url})."),
        format!("<{url}>"),
        wrapped,
        url.replace('.', "%2E").replace('#', "%23"),
        format!("{url}%0A"),
    ] {
        assert_eq!(Link::decode(&mangled).as_ref(), Ok(&link), "{mangled}");
    }
}

#[test]
fn each_refusal_says_which_it_is() {
    let fragment = link("t", "return 1;", None).encode().unwrap();
    assert_eq!(Link::decode(&fragment.replacen("tb1", "tb2", 1)), Err(LinkError::Newer(2)));
    assert_eq!(Link::decode(&format!("{}{}", &fragment[..20], &fragment[21..])), Err(LinkError::Damaged));
    assert_eq!(Link::decode("https://example.org/#intro"), Err(LinkError::NotALink));

    assert_eq!(Link::decode(&fragment_of(&vec![b' '; MAX_INFLATED_BYTES + 1])), Err(LinkError::TooBig));
}

fn fragment_of(content: &[u8]) -> String {
    let packed = miniz_oxide::deflate::compress_to_vec(content, 1);
    let payload = base64::Engine::encode(&base64::engine::general_purpose::URL_SAFE_NO_PAD, packed);
    let checksum = crc::Crc::<u32>::new(&crc::CRC_32_ISO_HDLC).checksum(payload.as_bytes());
    format!("tb1.{}.{payload}.{checksum:08x}", payload.len())
}

#[test]
fn a_link_from_a_later_release_shows_what_is_understood_and_names_the_rest() {
    let json = r#"{"subject": {"snippet": {"later-key": "", "settings": {"later-flag": true}, "case": [{"name": "a", "code": "", "later-part": ""}]}},
        "settings": {"later-setting": "true", "forks": "2"}, "runs": [{"target": "node", "rows": [{"name": "a", "ns": [1], "warnings": ["new"]}]}]}"#;
    let link = Link::decode(&fragment_of(json.as_bytes())).unwrap();
    assert_eq!(
        (link.not_understood.join(" "), link.settings.get("forks")),
        ("later-flag later-key later-part later-setting".into(), Some("2"))
    );
    let document = tickbench_exchange::shared::report("", &link.runs, &[]).document;
    assert!(document.sections[0].bars[0].warnings[0].text.contains("later release"));
    assert!(matches!(
        Link::decode(&fragment_of(br#"{"subject": "room"}"#)),
        Err(LinkError::NotUnderstood(_))
    ));
}

#[test]
fn every_key_of_a_snippet_is_known_to_a_link() {
    let text = "title = 't'\nsetup = 's'\nbytes = 'n'\nelements = 'n'\nparams = { n = 1 }\nsettings = { forks = 1 }\n\
        case = [{ name = 'a', language = 'wat', calls_iter = true, code = '' }]";
    let link = Link::new(Subject::Snippet(Snippet::from_toml(text).unwrap()), None, Default::default());
    assert_eq!(Link::decode(&link.encode().unwrap()), Ok(link));
}

#[test]
fn a_chat_log_is_merged_around_a_stray_link_bare_fragments_and_hashtags() {
    let [stray, good] =
        [link("Stray", "1", None), link("Sums", "2", None)].map(|link| link.encode().unwrap());
    let log = format!("https://example.org/#{stray}\n{good}\n{good} thanks #workshop");
    assert_eq!(
        tickbench_exchange::formats::kind_of("chat.txt", &log).ok(),
        Some(tickbench_exchange::formats::Kind::Link)
    );
    let links = links_in(&log);
    assert_eq!(links.len(), 3);
    let (merged, refusals) = merge_all(None, links);
    assert_eq!(
        (merged.unwrap().title(), &refusals[..]),
        ("Sums", &["Link 1 was left out: it holds \"Stray\", not \"Sums\".".to_owned()][..])
    );
}

#[test]
fn only_results_of_the_same_code_merge() {
    let with_run = |code: &str, unix_ms: u64| {
        let run =
            Run { target: "firefox".into(), unix_ms, settings: Some(Default::default()), ..Run::default() };
        Link { runs: vec![run], ..link("t", code, None) }
    };
    let pasted = [with_run("1", 2), with_run("1", 2), with_run("2", 3)]
        .map(|link| format!("mine: https://example.org/#{}, thanks", link.encode().unwrap()));
    let mut room = with_run("1", 1);
    let taken: Vec<bool> =
        links_in(&pasted.join("\n")).into_iter().map(|link| room.merge(link.unwrap()).is_ok()).collect();
    assert_eq!((taken, room.runs.len()), (vec![true, true, false], 2));
}
