//! Moves a replay to where it starts as in CI: an empty home and temporary folder, and a copy of the
//! checkout under another name.

mod copy;

use std::fs;
use std::io;
use std::path::Path;

use self::copy::{Copier, link};
use super::Request;
use super::cold_folders::ColdFolders;
use super::names::{path_of, path_text};
use crate::cassette::TextRoots;
use crate::git::Checkout;
use crate::knowledge::Preset;
use crate::run::{BuiltInRoot, Roots};
use crate::text::Word;

/// No other path is likely to hold these words.
const NAME_OF_THE_COPY: &str = "another-checkout";

/// Makes those folders in a new one, and points the request at them. `here` is our current directory.
pub fn move_to_cold_start(request: &mut Request, folder: &Path, here: &Path) -> io::Result<()> {
    fs::create_dir(folder)?;
    let folders = name_folders(request, &folder.canonicalize()?);
    let [top, home, tmp] = [BuiltInRoot::Work, BuiltInRoot::Home, BuiltInRoot::Tmp];
    let folder_of = |roots: &Roots, root| Some(path_of(&roots.unroot(&format!("<{root}>"))?));
    let users = |root| folder_of(&folders.users, root);
    let own = |root| folder_of(&folders.own, root).expect("it has all three");

    let original = users(top).expect("every run has a work dir");
    let skipped = Vec::from_iter([home, tmp].into_iter().filter_map(users));
    if skipped.contains(&original) || original.parent().is_none() {
        return Err(io::Error::other("it is the home, the temporary folder or the root"));
    }
    let mut copier = Copier::new(&original, &own(top), skipped);
    match request.checkout.as_ref().filter(|checkout| checkout.root == original) {
        Some(checkout) => copier.copy_checkout(checkout)?,
        None => copier.copy_all()?,
    }
    [own(home), own(tmp)].iter().try_for_each(fs::create_dir)?;
    for name in Preset::all().flat_map(|preset| &preset.data().installed_in_home) {
        if let Some(installed) = users(home).map(|it| it.join(name)).filter(|it| it.exists()) {
            link(&installed, &own(home).join(name))?;
        }
    }

    redirect(request, &original, &own(top), here)?;
    redirect_variables(request, &folders);
    super::set_variables(
        &mut request.environment,
        vec![("HOME".into(), own(home).into()), ("TMPDIR".into(), own(tmp).into())],
    );
    request.cold_start = Some(folders);
    Ok(())
}

/// Gives a cold replay links to the `lent` files of the user's, and returns which of the `used` it lacks.
pub fn lacking_files(
    request: &Request,
    used: &[String],
    lent: &[String],
) -> io::Result<Vec<String>> {
    let place_of = |file: &String| request.cold_start.as_ref()?.place_of(&path_of(file));
    for file in lent {
        place_of(file).map(|place| link(&path_of(file), &place)).transpose()?;
    }
    let lacking = used.iter().filter(|file| place_of(file).is_some_and(|place| !place.exists()));
    let lacking = lacking.cloned().collect();
    // It cannot start without its own program, so that is always lent.
    let program = request.folder.as_deref().unwrap_or("".as_ref()).join(&request.program);
    if let Some(original) = request.cold_start.as_ref().and_then(|it| it.original_of(&program)) {
        link(&original, &program)?;
    }
    Ok(lacking)
}

fn name_folders(request: &Request, folder: &Path) -> ColdFolders {
    let roots = super::trace::built_in_roots(request);
    let top = roots.get(&BuiltInRoot::Checkout).or(roots.get(&BuiltInRoot::Work));
    let pairs = [
        (BuiltInRoot::Work, top, NAME_OF_THE_COPY),
        (BuiltInRoot::Home, roots.get(&BuiltInRoot::Home), "home"),
        (BuiltInRoot::Tmp, roots.get(&BuiltInRoot::Tmp), "tmp"),
    ];
    let users = pairs.iter().filter_map(|&(root, it, _)| Some((root.to_string(), it?.clone())));
    let own = pairs.iter().map(|(root, _, name)| (root.to_string(), path_text(&folder.join(name))));
    ColdFolders {
        users: Roots::new(users),
        own: Roots::new(own),
        users_repository: request.checkout.as_ref().map(|it| path_text(&it.common_folder)),
    }
}

/// Points all that named the checkout at its copy: the folders, the command and the variables.
fn redirect(request: &mut Request, original: &Path, copy: &Path, here: &Path) -> io::Result<()> {
    let moved = |path: &Path| match path.strip_prefix(original) {
        Ok(rest) => copy.join(rest).components().collect(),
        Err(_) => path.to_owned(),
    };
    let start = moved(&request.folder.clone().map_or_else(|| here.canonicalize(), Ok)?);
    request.work_dir = moved(&request.work_dir);
    [&start, &request.work_dir].into_iter().try_for_each(fs::create_dir_all)?;
    request.checkout = Checkout::at(&request.work_dir);
    request.gate_files = request.gate_files.iter().map(|file| moved(file)).collect();

    let checkout = TextRoots::new([(BuiltInRoot::Work, path_text(original))]);
    let variables = request.environment.iter_mut().map(|(_, value)| value);
    for text in variables.chain(&mut request.command) {
        if let Some(old) = text.to_str() {
            *text = checkout.replace_folders(old, |_| path_text(copy)).into();
        }
    }
    request.program = moved(&request.program);
    super::set_variables(&mut request.environment, vec![("PWD".into(), start.clone().into())]);
    request.folder = Some(start);
    Ok(())
}

/// Unsets each variable that moves a cache, as CI has none. A coding agent names its folder in its
/// prompts, so the variable for that leads to the same place among the new folders, if there is one.
fn redirect_variables(request: &mut Request, folders: &ColdFolders) {
    request.environment.retain_mut(|(name, value)| {
        let mut presets = Preset::all().map(Preset::data);
        let Some(preset) = presets.find(|it| it.has_cache_moved_by(&name.to_string_lossy())) else {
            return true;
        };
        let path = Path::new(value);
        if path.is_relative() || folders.original_of(path).is_some() {
            return true;
        }
        let place = folders.place_of(path).filter(|_| preset.agent.is_some());
        place.map(|place| *value = place.into()).is_some()
    });
}
