//! Answers the requests of a change that need no lock and no other instance.

use rootbound_wit::host::{Answer, Request};

use crate::history::Recorder;
#[cfg(unix)]
use crate::modes;
use crate::root::{OpenRoots, Roots};

#[cfg_attr(not(unix), allow(unused_variables, reason = "only modes need the open roots"))]
pub fn answer(
    request: Request,
    roots: &Roots,
    open: &OpenRoots,
    history: Option<&Recorder>,
) -> Answer {
    match (request, history) {
        #[cfg(unix)]
        (Request::Modes(places), _) => Answer::Modes(modes::read(open, &places)),
        #[cfg(unix)]
        (Request::SetModes(wanted), _) => Answer::Done(modes::set(roots, open, &wanted)),
        #[cfg(target_os = "linux")]
        (Request::Sync(folders), _) => Answer::Done(modes::sync(open, &folders)),
        (Request::Save(change), Some(history)) => Answer::Done(history.save(&change)),
        (Request::History, Some(history)) => Answer::History(history.entries()),
        (Request::Load(id), Some(history)) => Answer::Loaded(history.inverse(&id)),
        _ => Answer::Cancel,
    }
}
