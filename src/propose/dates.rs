//! The day of a run, in a name. Two runs share it, and the next one will not.

use jiff::civil::Date;

use regex::{Captures, Regex};

pub struct Dates(Regex);

impl Dates {
    /// The agent's clock may be in any zone, so the day before and the day after count too.
    pub fn around(days: impl Iterator<Item = Date>) -> Self {
        const TIME: &str = "(?:[-T_ ]?[0-9]{2}(?:[-:_.]?[0-9]{2}){0,2})?";
        let days = days
            .flat_map(|day| [day.yesterday().unwrap_or(day), day, day.tomorrow().unwrap_or(day)]);
        let (mut whole, mut in_part) = (Vec::new(), Vec::new());
        for day in days {
            whole.push(day.strftime("%Y[-/_.]?%m[-/_.]?%d").to_string() + TIME);
            whole.push(day.strftime("(?:%d[-_.]%m|%m[-_.]%d)[-_.]%Y").to_string() + TIME);
            // Seconds or milliseconds since 1970, whose first four digits hold for over a week.
            let seconds = day.duration_since(jiff::civil::date(1970, 1, 1)).as_secs();
            whole.push(format!("{}[0-9]{{6}}", seconds / 1_000_000));
            in_part.push(day.strftime("%Y[-/_]%m").to_string());
        }
        let years = Vec::from_iter(in_part.iter().map(|month| &month[..4])).join("|");
        let dates = [whole, in_part.clone()].concat().join("|");
        // A year alone counts only as a folder's whole name.
        Self(Regex::new(&format!("/?(?:{dates})[0-9]*|/(?:{years})(?:/|$)")).expect("it is valid"))
    }

    /// Returns the glob, with any digit in the place of each digit of such a date or its time.
    pub fn widen(&self, glob: &str) -> String {
        let any_digits = |date: &Captures| date[0].replace(|c: char| c.is_ascii_digit(), "[0-9]");
        self.0.replace_all(glob, any_digits).into_owned()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_runs_own_day_is_taken_for_varying() {
        let dates = Dates::around([jiff::civil::date(2026, 12, 31)].into_iter());
        let cases = [
            ("log-2026-12-31.txt", "log-DDDD-DD-DD.txt"),
            ("a/2026/12/30", "a/DDDD/DD/DD"),
            ("a/2027/01/01/b-*", "a/DDDD/DD/DD/b-*"),
            ("20261231T1015.json", "DDDDDDDDTDDDD.json"),
            ("at-1798700000.txt", "at-DDDDDDDDDD.txt"),
            ("a/2026", "a/DDDD"),
            ("31.12.2026", "DD.DD.DDDD"),
            ("data/2024-01-01.csv", "data/2024-01-01.csv"),
            ("plan-2026.md", "plan-2026.md"),
        ];
        for (glob, widened) in cases {
            assert_eq!(dates.widen(glob).replace("[0-9]", "D"), widened);
        }
    }
}
