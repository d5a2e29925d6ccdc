//! What replays teach a cassette, and what `--keep-replies` adds to it.

use super::*;

/// Replays a call with this result, and returns what that asked.
fn replay(cassette: &Cassette, result: &str) -> Draft {
    let mut deck = here().playing(cassette);
    replay_call(&mut deck, result);
    deck.finish().draft.unwrap()
}

/// Returns the cassette of a live result and of two replayed ones, or the parts that still differ.
fn settled([live, replayed @ ..]: [&str; 3]) -> Result<Settled, Vec<String>> {
    let draft = record_call(here().recording(), &json!({}), live).finish().draft.unwrap();
    let cassette = draft.to_cassette().ok().unwrap();
    let takes = replayed.map(|result| replay(&cassette, result).take().clone());
    draft.settle(&takes).map_err(|refusal| match refusal {
        Refusal::Unsteady(differences) => differences.into_iter().map(|it| it.name).collect(),
        Refusal::NowFails(results) => results,
    })
}

fn played(cassette: &Cassette, result: &str) -> Played {
    let mut deck = here().playing(cassette);
    replay_call(&mut deck, result);
    deck.finish().played
}

#[test]
fn only_the_words_that_were_seen_to_vary_are_left_out() {
    let text = |depth: &str, job: &str| format!("Queue depth: {depth}\nJob {job} is up, 3 left");
    let Settled { cassette, left_out } =
        settled([&text("7", "a1"), &text("12", "b-2"), &text("9", "c3")]).unwrap();
    assert_eq!(
        Vec::from_iter(left_out),
        ["2 words of the result of read_file, call 1, lines 1 to 2"]
    );
    assert!(played(&cassette, &text("0.5", "zz")).stale.is_empty());
    for other in [
        text("full", "a1"),
        text("7", "a 1"),
        text("7", "a1").replace('3', "4"),
        format!("Error: {}", text("7", "a1")),
    ] {
        assert_eq!(played(&cassette, &other).stale.len(), 1, "{other}");
    }
}

#[test]
fn a_whole_part_or_a_difference_from_the_live_run_is_reported() {
    let cases = [
        ["7", "8", "9"],
        ["a b", "a c d", "a c"],
        ["Made it, 1", "Found it, 2", "Found it, 3"],
        ["No. 1", "No. 2", "No. 2"],
    ];
    for results in cases {
        assert_eq!(
            settled(results).err().unwrap(),
            ["the result of read_file, call 1"],
            "{results:?}"
        );
    }
}

#[test]
fn kept_replies_fit_both_requests_and_say_which_is_not_the_recorded_one() {
    let old = settled(["Job 1: old", "Job 2: old", "Job 3: old"]).unwrap().cassette;
    let takes = ["Job 4: new", "Job 5: new"].map(|result| replay(&old, result));
    let kept =
        takes[0].settle(&takes.each_ref().map(|it| it.take().clone())).ok().unwrap().cassette;
    assert_eq!(replies_of(&kept), replies_of(&old));
    for (result, is_kept) in [("Job 6: old", false), ("Job 7: new", true)] {
        let played = played(&kept, result);
        assert_eq!((played.stale.len(), played.has_kept_replies), (0, is_kept));
    }
    assert_eq!(played(&kept, "Job 8: newer").stale.len(), 1);

    let failing = replay(&old, "Error: no token").to_cassette();
    assert!(
        matches!(failing, Err(Refusal::NowFails(it)) if it == ["the result of read_file, call 1"])
    );
}
