//! Walks the tree for a glob or a grep, in slices of a few milliseconds.
//!
//! Between slices the host can cancel the search, show progress, serve other calls and share out the
//! work among instances. However the work is split, the result is the same.

mod budget;
mod by_folder;
mod folders;
mod index;
mod omissions;
mod query;
mod scan;
mod selection;
mod tally;
mod work;
mod worker;

use std::cell::RefCell;
use std::collections::VecDeque;
use std::time::{Duration, Instant, SystemTime};

use rootbound_wit::session::{Answer, Request, ScanRound};
use rootbound_wit::tools::ToolError;

pub use by_folder::by_folder;
pub use folders::Folders;
pub use index::Index;
pub use omissions::Omissions;
pub use query::Goal;
pub use scan::LINE_CHARACTERS;
pub use selection::{Choice, Selection};
pub use tally::Tally;
pub use worker::Worker;

use crate::fs::{Kind, Place};
use crate::pause::Host;
use crate::workspace::Workspace;
use query::Query;
use work::{Item, Work};

/// A search of few items starts alone, and often ends before sharing it out could pay.
const FIRST_SLICE: Duration = Duration::from_millis(1);
const FEW_ITEMS: usize = 64;
const LONGEST_SLICE: Duration = Duration::from_millis(30);
/// Bounds what travels between instances in each round.
const ITEMS_PER_JOB: usize = 2000;

/// Searches at `start`, a folder or a file that the caller has cleared with the rules.
pub async fn run(
    workspace: &Workspace,
    host: &Host,
    index: &RefCell<Index>,
    start: &Place,
    goal: Goal,
) -> Result<Tally, ToolError> {
    let started = Instant::now();
    let is_folder = start.kind() == Some(Kind::Folder);
    let path = if is_folder { start.prefix() } else { start.real.clone() };
    let id = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos() as u64;
    let mut worker = Worker::new(workspace.clone(), id, Query::new(goal, path.clone())?);
    let mut tally = Tally::new(worker.query.budget());
    let mut queue =
        VecDeque::from([Item { path, work: if is_folder { Work::Folder } else { Work::File } }]);
    if is_folder && let Some(mut findings) = index.borrow_mut().narrow(&mut worker) {
        queue = std::mem::take(&mut findings.rest).into();
        tally.add(findings)?;
    }
    let mut is_first = queue.len() < FEW_ITEMS;
    while queue.front().is_some_and(|next| !tally.is_settled_before(&next.path)) {
        let Some(time_left) =
            workspace.search_time.checked_sub(started.elapsed()).filter(|_| !tally.timed_out)
        else {
            tally.timed_out = true;
            break;
        };
        let slice = (started.elapsed() / 2).clamp(FIRST_SLICE * 4, LONGEST_SLICE);
        let scanners =
            if std::mem::take(&mut is_first) { 0 } else { host.services.scanners as usize };
        let mut shares = deal(&mut queue, scanners.max(1));
        let findings = if scanners == 0 {
            vec![worker.run(
                shares.remove(0),
                if host.services.scanners == 0 { time_left } else { FIRST_SLICE },
                time_left,
            )]
        } else {
            let jobs: Vec<_> = shares
                .into_iter()
                .map(|items| work::pack(&worker.job(items, slice, time_left)))
                .collect();
            let count = jobs.len();
            match host
                .ask(Request::Scan(ScanRound { jobs, files_searched: tally.files_searched }))
                .await
            {
                Answer::Scanned(parcels) if parcels.len() == count => {
                    parcels.iter().map(|parcel| work::unpack(parcel)).collect::<Result<_, _>>()?
                }
                _ => return Err(ToolError::Cancelled),
            }
        };
        let mut rest = Vec::new();
        for mut findings in findings {
            rest.append(&mut findings.rest);
            tally.add(findings)?;
        }
        rest.sort_by(|a, b| a.path.cmp(&b.path));
        rest.into_iter().rev().for_each(|item| queue.push_front(item));
    }
    tally.finish(&start.prefix())
}

/// Deals the first items in turn, which gives each share a like mix of large and small.
fn deal(queue: &mut VecDeque<Item>, ways: usize) -> Vec<Vec<Item>> {
    let count = queue.len().min(ways * ITEMS_PER_JOB);
    let mut shares: Vec<_> = (0..ways.min(count)).map(|_| Vec::new()).collect();
    for (position, item) in queue.drain(..count).enumerate() {
        shares[position % ways].push(item);
    }
    shares
}
