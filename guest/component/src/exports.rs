//! Hands each export of the WIT to `rootbound_tools`.

use rootbound_tools::typed;
use rootbound_wit::session::{
    self, Answer, Approval, Config, Declaration, Disturbance, Environment, Repository, Sighting,
    Step,
};
use rootbound_wit::tools::{
    self, CellEdit, Change, Conditions, GlobRequest, GlobResult, GrepRequest, GrepResult,
    ListRequest, Listing, ReadRequest, Reading, Replacement, ToolError,
};

use crate::Component;

impl tools::Guest for Component {
    fn list_directory(request: ListRequest) -> Result<Listing, ToolError> {
        typed::list_directory(&request)
    }

    fn read_file(request: ReadRequest) -> Result<Reading, ToolError> {
        typed::read_file(&request)
    }

    fn glob(request: GlobRequest) -> Result<GlobResult, ToolError> {
        typed::glob(&request)
    }

    fn grep(request: GrepRequest) -> Result<GrepResult, ToolError> {
        typed::grep(&request)
    }

    fn write_file(
        path: String,
        content: String,
        conditions: Option<Conditions>,
    ) -> Result<Change, ToolError> {
        typed::write_file(&path, &content, conditions)
    }

    fn edit_file(
        path: String,
        replacements: Vec<Replacement>,
        conditions: Option<Conditions>,
    ) -> Result<Change, ToolError> {
        typed::edit_file(&path, &replacements, conditions)
    }

    fn edit_notebook(
        path: String,
        edit: CellEdit,
        conditions: Option<Conditions>,
    ) -> Result<Change, ToolError> {
        typed::edit_notebook(&path, &edit, conditions)
    }
}

pub struct Session(rootbound_tools::Session);

impl session::Guest for Component {
    type Session = Session;
}

impl session::GuestSession for Session {
    fn open(config: Config) -> Result<session::Session, String> {
        rootbound_tools::Session::open(config).map(|session| session::Session::new(Self(session)))
    }

    fn declarations(&self) -> Result<Vec<Declaration>, String> {
        self.0.declarations()
    }

    fn effects(&self) -> Vec<(String, session::Effect)> {
        self.0.effects()
    }

    fn call(&self, tool: String, arguments: String, approval: Approval) -> Step {
        self.0.call(&tool, &arguments, approval)
    }

    fn resume(&self, call: u64, answer: Answer) -> Step {
        self.0.resume(call, answer)
    }

    fn remember(&self, sightings: Vec<Sighting>) {
        self.0.remember(&sightings);
    }

    fn set_repository(&self, repository: Repository) {
        self.0.set_repository(repository);
    }

    fn set_environment(&self, environment: Environment) {
        self.0.set_environment(environment);
    }

    fn scan(&self, job: Vec<u8>) -> Vec<u8> {
        self.0.scan(&job)
    }

    fn build_index(&self) -> Option<Vec<String>> {
        self.0.build_index()
    }

    fn vouch(&self, promises: Vec<bool>) {
        self.0.vouch(&promises);
    }

    fn report(&self, disturbances: Vec<Disturbance>) {
        self.0.report(&disturbances);
    }
}
