//! Gathers the answers to JSON-RPC batches, which revision 2025-03-26 alone has.

use rmcp::model::RequestId;

#[derive(Default)]
pub struct Batches(Vec<Batch>);

struct Batch {
    waiting: Vec<RequestId>,
    /// As JSON.
    answers: Vec<Vec<u8>>,
}

impl Batches {
    /// `answers` are those that are known at once.
    pub fn begin(&mut self, waiting: Vec<RequestId>, answers: Vec<Vec<u8>>) {
        self.0.push(Batch { waiting, answers });
    }

    pub fn waits_for(&self, id: &RequestId) -> bool {
        self.0.iter().any(|batch| batch.waiting.contains(id))
    }

    /// A request that is cancelled gets no answer.
    pub fn settle(&mut self, id: &RequestId, answer: Option<Vec<u8>>) {
        if let Some(batch) = self.0.iter_mut().find(|batch| batch.waiting.contains(id)) {
            batch.waiting.retain(|other| other != id);
            batch.answers.extend(answer);
        }
    }

    /// The answers of each batch that waits no longer.
    pub fn take_complete(&mut self) -> impl Iterator<Item = Vec<Vec<u8>>> {
        self.0
            .extract_if(.., |batch| batch.waiting.is_empty())
            .map(|batch| batch.answers)
            .filter(|answers| !answers.is_empty())
    }
}
