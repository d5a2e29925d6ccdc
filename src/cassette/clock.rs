//! Finds what differs by the day: dates, times and UUIDs.

use std::borrow::Cow;
use std::sync::LazyLock;

use jiff::civil::{Date, DateTime};
use jiff::tz::Offset;
use jiff::{SignedDuration, Timestamp};
use regex::{Captures, Regex};

pub const UUID: &str = "[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}";
const WEEKDAY: &str = "(?:Mon|Tues|Wednes|Thurs|Fri|Satur|Sun)day";
const MONTH: &str = r"(?:Jan(?:uary)?|Feb(?:ruary)?|Mar(?:ch)?|Apr(?:il)?|May|June?|July?|Aug(?:ust)?|Sep(?:t|tember)?|Oct(?:ober)?|Nov(?:ember)?|Dec(?:ember)?)\.?";
const DAY: &str = r"[0-9]{1,2}(?:st|nd|rd|th)?";
const AFTER_MINUTES: &str = r"(?::[0-9]{2}(?:[.,][0-9]+)?)?(?: ?[AaPp][Mm])?(?:Z| ?[+-][0-9]{2}:?[0-9]{2}| (?:UTC|GMT|[A-Z]{1,2}[SDE]T))?";
const ANY_WEEKDAY: &str = r"(?:(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)[a-z]*,? +)?";
/// Seconds since 1970, from the end of 2026 on, or milliseconds. An id has that form less often
/// than that of any time.
const RECENT_EPOCH: &str = r"1(?:79[6-9]|[89][0-9]{2})[0-9]{6}(?:[0-9]{3}|\.[0-9]+)?";

/// Returns a pattern for each way to write a date that has its year.
pub fn full_dates() -> [String; 4] {
    let time = format!("[0-9]{{1,2}}:[0-9]{{2}}{AFTER_MINUTES}");
    [
        format!(
            r"{ANY_WEEKDAY}[0-9]{{4}}[-/][0-9]{{2}}[-/][0-9]{{2}}(?:T{time})?(?: \((?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)[a-z]*\))?"
        ),
        format!("{ANY_WEEKDAY}[0-9]{{1,2}}[/.][0-9]{{1,2}}[/.]20[0-9]{{2}}"),
        format!("{ANY_WEEKDAY}{MONTH} +{DAY},?(?: {time})? 20[0-9]{{2}}"),
        format!("{ANY_WEEKDAY}(?:{DAY} )?{MONTH},? 20[0-9]{{2}}"),
    ]
}

/// Returns a pattern for a time of day that begins with these hours and minutes.
pub fn time_of_day(hours_and_minutes: &str) -> String {
    format!("{hours_and_minutes}{AFTER_MINUTES}")
}

/// Returns an expression that finds any of these patterns, as whole words.
pub fn any_of(patterns: impl IntoIterator<Item = String>) -> Regex {
    let patterns = Vec::from_iter(patterns).join("|");
    Regex::new(&format!(r"(?-u:\b)(?:{patterns})(?-u:\b)")).expect("a test compiles each")
}

static DATED: LazyLock<Regex> = LazyLock::new(|| {
    let others = [
        // In `ls -l`, a file's size stands before its date.
        format!("(?<size>[0-9]+ ){MONTH} +[0-9]{{1,2}} +(?:[0-9]{{2}}:[0-9]{{2}}|20[0-9]{{2}})"),
        format!("{ANY_WEEKDAY}{MONTH} +{DAY}"),
        format!("{ANY_WEEKDAY}{DAY} (?:of )?{MONTH}"),
        format!("(?i:{WEEKDAY})"),
        time_of_day("(?:[01]?[0-9]|2[0-3]):[0-5][0-9]"),
        RECENT_EPOCH.to_owned(),
    ];
    any_of([UUID.to_owned()].into_iter().chain(full_dates()).chain(others))
});
static TIME_TAKEN: LazyLock<Regex> = LazyLock::new(|| {
    // The last two are how Go's tests end, and how test runners time each test.
    let lead = r"(?-u:\b)(?:in|took|Time:) +|^ok +\t\S+\t|\(";
    let taken = r"[0-9]+\.[0-9]+ ?(?:s|ms|seconds)|[0-9]+ ?ms";
    Regex::new(&format!(r"(?m)({lead})(?:{taken})(?-u:\b)")).expect("it is valid")
});
static INSTANT: LazyLock<Regex> = LazyLock::new(|| {
    let zone = "(?:Z|[+-][0-9]{2}:?[0-9]{2})?";
    let time = r"[0-9]{2}:[0-9]{2}:[0-9]{2}(?:\.[0-9]+)?";
    any_of([format!("[0-9]{{4}}-[0-9]{{2}}-[0-9]{{2}}[T ]{time}{zone}"), RECENT_EPOCH.to_owned()])
});

/// Compiling takes longer than a reply may.
pub fn compile() {
    [&DATED, &TIME_TAKEN, &INSTANT].into_iter().for_each(|regex| _ = LazyLock::force(regex));
}

/// Returns prose without its dates, times, weekdays and UUIDs.
pub fn undated(text: &str) -> Cow<'_, str> {
    DATED.replace_all(text, |found: &Captures| {
        // An address has its port after a colon, and a place in a file its column.
        let is_in_a_name = text[..found.get_match().start()].ends_with(['.', ':'])
            && text[..found.get_match().start() - 1].ends_with(|c: char| c.is_ascii_digit());
        let size = found.name("size").map_or("", |size| size.as_str());
        if is_in_a_name { found[0].to_owned() } else { format!("{size}…") }
    })
}

/// Returns a tool's result without the time that something took, as in `passed in 0.12s`.
pub fn untimed(text: &str) -> Cow<'_, str> {
    TIME_TAKEN.replace_all(text, "$1…")
}

/// Returns data with each instant that follows the clock as its distance from now, in days. A time
/// with no zone may be that of any.
pub fn off_the_clock(text: &str, now: Timestamp) -> Cow<'_, str> {
    const SLACK: i64 = 60;
    const DAY: i64 = 86_400;
    INSTANT.replace_all(text, |found: &Captures| {
        let seconds = found[0].get(..10).and_then(|digits| digits.parse().ok());
        let exact =
            seconds.and_then(|it| Timestamp::from_second(it).ok()).or(found[0].parse().ok());
        let local = || Offset::UTC.to_timestamp(found[0].parse::<DateTime>().ok()?).ok();
        let step = if exact.is_some() { DAY } else { DAY / 48 };
        let distance = exact.or_else(local).map(|instant| instant.duration_since(now).as_secs());
        match distance.filter(|distance| (distance + SLACK).rem_euclid(step) <= 2 * SLACK) {
            Some(distance) if distance.abs() <= 14 * 3600 + SLACK => "<now>".to_owned(),
            Some(distance) => format!("<now{:+}>", (distance + DAY / 2).div_euclid(DAY)),
            None => found[0].to_owned(),
        }
    })
}

/// Returns how many days after today a word such as `2027-01-31` is, if it is a date.
pub fn days_from_today(word: &str, now: Timestamp) -> Option<i64> {
    let date = word.parse::<Date>().ok().filter(|_| word.len() == 10)?;
    let distance: SignedDuration = date.duration_since(Offset::UTC.to_datetime(now).date());
    Some(distance.as_hours() / 24)
}
