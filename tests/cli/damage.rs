//! A damaged bundle is never misread. These run through the library, so that there can be many.

use assay_diff::{Bundle, Gate};
use proptest::prelude::*;
use proptest::sample::Index;

use crate::support::*;

#[derive(Debug, Clone)]
enum Damage {
    Flip(Index, u8),
    Truncate(Index),
    Drop,
}

#[derive(Debug, Clone, Copy)]
enum Form {
    Directory,
    Tar,
    TarGz,
    Zip,
}

impl Damage {
    fn apply(&self, bytes: &mut Vec<u8>) {
        match self {
            Self::Flip(at, bit) => *at.get_mut(bytes) ^= 1 << bit,
            Self::Truncate(at) => bytes.truncate(at.index(bytes.len())),
            Self::Drop => bytes.clear(),
        }
    }
}

fn damage() -> impl Strategy<Value = Damage> {
    prop_oneof![
        6 => (any::<Index>(), 0..8_u8).prop_map(|(at, bit)| Damage::Flip(at, bit)),
        2 => any::<Index>().prop_map(Damage::Truncate),
        1 => Just(Damage::Drop),
    ]
}

fn form() -> impl Strategy<Value = Form> {
    prop::sample::select(vec![Form::Directory, Form::Tar, Form::TarGz, Form::Zip])
}

/// The diff and the verdict, after damage to one file or else to the container.
fn results(
    mut files: Files,
    form: Form,
    harm: Option<(Option<Index>, &Damage)>,
) -> [Result<String, assay_diff::Error>; 2] {
    if let Some((Some(file), damage)) = harm {
        // A bundle that loses its manifest is the other test's subject.
        let names: Vec<_> = files
            .keys()
            .filter(|name| *name != MANIFEST || !matches!(damage, Damage::Drop))
            .cloned()
            .collect();
        damage.apply(files.get_mut(file.get(&names)).unwrap());
        files.retain(|_, bytes| !bytes.is_empty() || !matches!(damage, Damage::Drop));
    }
    let sandbox = Sandbox::new();
    let packed = match form {
        Form::Directory => None,
        Form::Tar => Some(tar(&under("", &files))),
        Form::TarGz => Some(tar_gz(&files)),
        Form::Zip => Some(zip(&under("", &files))),
    };
    match (packed, harm) {
        (None, _) => sandbox.files("x", &files),
        (Some(mut bytes), Some((None, damage))) => {
            damage.apply(&mut bytes);
            sandbox.write("x", bytes)
        }
        (Some(bytes), _) => sandbox.write("x", bytes),
    };
    let [base, head] = ["base", "x"].map(|name| Bundle::at(sandbox.path(name).to_str().unwrap()));
    sandbox.bundle("base", &crate::support::base());
    let gate = Gate::on("2027-01-01").unwrap().base(base.clone());
    [assay_diff::diff(&base, &head).map(|it| it.json), gate.judge(&head).map(|it| it.json)]
}

fn changed() -> Run {
    head().exec("/bin/sh").write("/etc/hosts")
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn with_a_manifest_the_result_is_the_original_or_an_error(form in form(), file: Option<Index>, damage in damage()) {
        static ORIGINAL: std::sync::LazyLock<[String; 2]> =
            std::sync::LazyLock::new(|| results(changed().files(), Form::Directory, None).map(Result::unwrap));
        for (result, original) in results(changed().files(), form, Some((file, &damage))).into_iter().zip(&*ORIGINAL) {
            match result {
                Ok(json) => prop_assert_eq!(&json, original),
                Err(error) => prop_assert!(error.to_string().contains("/x") && error.to_string().contains("help:"), "{error}"),
            }
        }
    }

    #[test]
    fn without_one_there_is_no_panic_and_no_empty_error(form in form(), file: Option<Index>, damage in damage()) {
        for error in results(changed().bare(), form, Some((file, &damage))).into_iter().filter_map(Result::err) {
            prop_assert!(error.to_string().contains("help:") && error.codes().all(|code| code != "self-check-failed"), "{error}");
        }
    }
}
