//! Leads one search: asks the tree, deals out the rest in rounds, and gathers what is found.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::time::{Duration, Instant, SystemTime};

use rootbound_wit::host::{Answer, Request, ScanRound};
use rootbound_wit::tools::Cause;

use super::job::{self, Findings, Item, ScanJob};
use super::query::{Goal, Query};
use super::tally::Tally;
use super::tree::{self, WatchedTree};
use super::walker::Walker;
use crate::pause::Host;
use crate::scope::Scope;

/// A search of few items starts alone, and often ends before sharing it out could pay.
const FIRST_SLICE: Duration = Duration::from_millis(1);
const FEW_ITEMS: usize = 64;
const SHORTEST_SLICE: Duration = Duration::from_millis(4);
const LONGEST_SLICE: Duration = Duration::from_millis(30);
/// Bounds what travels between instances in each round.
const ITEMS_PER_JOB: usize = 2000;

/// What a search can draw on besides the files.
#[derive(Clone, Copy)]
pub struct Searcher<'a> {
    pub host: &'a Host,
    pub tree: &'a RefCell<WatchedTree>,
}

impl Searcher<'_> {
    /// Searches at `start`, which the caller has cleared with the rules.
    pub(crate) async fn run(self, scope: &Scope, start: Item, goal: Goal) -> Result<Tally, Cause> {
        let started = Instant::now();
        let id = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos() as u64;
        let mut walker = Walker::new(scope.clone(), Query::new(goal, start.path().to_owned())?);
        let mut tally = Tally::new(walker.query.budget());
        let narrowed = if start.is_folder() {
            tree::narrow(self.tree, self.host, &mut walker).await?
        } else {
            None
        };
        let mut queue = VecDeque::from([start]);
        if let Some(mut findings) = narrowed {
            queue = std::mem::take(&mut findings.rest).into();
            tally.add(findings)?;
        }
        let scanners = self.host.services.scanners as usize;
        let mut starts_alone = queue.len() < FEW_ITEMS;
        while queue.front().is_some_and(|next| !tally.is_settled_before(next.path())) {
            let time_left = scope.conventions.search_time.saturating_sub(started.elapsed());
            tally.timed_out |= time_left.is_zero();
            if tally.timed_out {
                break;
            }
            let round = if scanners == 0 || starts_alone {
                let slice = if scanners == 0 { time_left } else { FIRST_SLICE };
                vec![walker.run(self.host, deal(&mut queue, 1).remove(0), slice, time_left).await]
            } else {
                // What a folder holds may need dealing out soon. Files are dealt evenly from the start.
                let has_folders = queue.iter().take(scanners * ITEMS_PER_JOB).any(Item::is_folder);
                let shortest = if has_folders { SHORTEST_SLICE } else { LONGEST_SLICE };
                let slice = (started.elapsed() / 2).clamp(shortest, LONGEST_SLICE);
                let Query { goal, start, .. } = &walker.query;
                let jobs = deal(&mut queue, scanners).into_iter().map(|items| {
                    let start = scope.root.at(start.clone());
                    job::pack(&ScanJob {
                        search: id,
                        goal: goal.clone(),
                        start,
                        items,
                        slice,
                        time_left,
                    })
                });
                self.share_out(jobs.collect(), tally.files_searched).await?
            };
            starts_alone = false;
            let mut rest = Vec::new();
            for mut findings in round {
                rest.append(&mut findings.rest);
                tally.add(findings)?;
            }
            rest.sort_by(Item::order);
            for item in rest.into_iter().rev() {
                queue.push_front(item);
            }
        }
        tally.finish()
    }

    async fn share_out(
        self,
        jobs: Vec<Vec<u8>>,
        files_searched: u64,
    ) -> Result<Vec<Findings>, Cause> {
        let count = jobs.len();
        match self.host.ask(Request::Scan(ScanRound { jobs, files_searched })).await {
            Answer::Scanned(results) if results.len() == count => {
                results.iter().map(|result| job::unpack(result)).collect()
            }
            _ => Err(Cause::Cancelled),
        }
    }
}

/// Deals the first items in turn, which gives each share a like mix of large and small.
fn deal(queue: &mut VecDeque<Item>, ways: usize) -> Vec<Vec<Item>> {
    let count = queue.len().min(ways * ITEMS_PER_JOB);
    let mut shares: Vec<_> = (0..ways.min(count)).map(|_| Vec::new()).collect();
    // Neighbours are quicker to open together.
    let together = (count / (32 * ways)).clamp(1, 16);
    for (position, item) in queue.drain(..count).enumerate() {
        shares[position / together % ways].push(item);
    }
    shares
}
