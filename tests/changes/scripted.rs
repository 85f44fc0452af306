//! A model that gives prepared answers.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use rootbound::{Completion, Model, Prompt};

/// It fails once its answers run out. Clones share them, and the prompts.
#[derive(Clone)]
pub struct Scripted {
    answers: Arc<Mutex<VecDeque<String>>>,
    prompts: Arc<Mutex<Vec<Prompt>>>,
}

impl Scripted {
    pub fn new(answers: &[impl ToString]) -> Self {
        let answers = answers.iter().map(ToString::to_string).collect();
        Self { answers: Arc::new(Mutex::new(answers)), prompts: Arc::default() }
    }

    pub fn failing() -> Self {
        Self::new(&[""; 0])
    }

    pub fn prompts(&self) -> Vec<Prompt> {
        self.prompts.lock().unwrap().clone()
    }
}

impl Model for Scripted {
    fn complete(&self, prompt: &Prompt) -> Completion {
        self.prompts.lock().unwrap().push(prompt.clone());
        let text = self.answers.lock().unwrap().pop_front();
        let failure = text.is_none().then(|| "out of order".to_owned());
        Completion { model: "helper".to_owned(), endpoint: "the bench".to_owned(), text, failure }
    }
}
