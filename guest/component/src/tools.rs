//! `rootbound:fs/tools`: each function is one typed call.

use std::rc::Rc;

use rootbound_agent::State;
use rootbound_core::fs::Grant;
use rootbound_wit::host::{Call, ChangeRequest, Outcome};
use rootbound_wit::tools::{
    self, CellEdit, Change, ChangeReport, Conditions, DeleteRequest, FileEdit, FileRequest,
    GlobRequest, GlobResult, GrepRequest, GrepResult, ListRequest, Listing, ReadRequest, Reading,
    ReplaceRequest, Replacement, ToolError,
};

use crate::Component;

thread_local! {
    /// The changes that `undo` can take back.
    static STATE: Rc<State> = Rc::default();
}

impl tools::Guest for Component {
    fn list_directory(request: ListRequest) -> Result<Listing, ToolError> {
        call(Call::ListDirectory(request))
    }

    fn read_file(request: ReadRequest) -> Result<Reading, ToolError> {
        call(Call::ReadFile(request))
    }

    fn glob(request: GlobRequest) -> Result<GlobResult, ToolError> {
        call(Call::Glob(request))
    }

    fn grep(request: GrepRequest) -> Result<GrepResult, ToolError> {
        call(Call::Grep(request))
    }

    fn write_file(
        path: String,
        content: String,
        conditions: Option<Conditions>,
    ) -> Result<Change, ToolError> {
        edit_one(path, FileEdit::Write(content), conditions)
    }

    fn edit_file(
        path: String,
        replacements: Vec<Replacement>,
        conditions: Option<Conditions>,
    ) -> Result<Change, ToolError> {
        edit_one(path, FileEdit::Replace(replacements), conditions)
    }

    fn edit_notebook(
        path: String,
        edit: CellEdit,
        conditions: Option<Conditions>,
    ) -> Result<Change, ToolError> {
        edit_one(path, FileEdit::Cell(edit), conditions)
    }

    fn change_files(
        files: Vec<FileRequest>,
        conditions: Option<Conditions>,
    ) -> Result<ChangeReport, ToolError> {
        change(ChangeRequest::Files(files), conditions)
    }

    fn move_file(
        source: String,
        destination: String,
        conditions: Option<Conditions>,
    ) -> Result<ChangeReport, ToolError> {
        change(ChangeRequest::Move((source, destination)), conditions)
    }

    fn delete_file(
        request: DeleteRequest,
        conditions: Option<Conditions>,
    ) -> Result<ChangeReport, ToolError> {
        change(ChangeRequest::Delete(request), conditions)
    }

    fn replace_in_files(
        request: ReplaceRequest,
        conditions: Option<Conditions>,
    ) -> Result<ChangeReport, ToolError> {
        change(ChangeRequest::Replace(request), conditions)
    }

    fn undo(
        path: Option<String>,
        conditions: Option<Conditions>,
    ) -> Result<ChangeReport, ToolError> {
        change(ChangeRequest::Undo(path), conditions)
    }
}

fn edit_one(
    path: String,
    edit: FileEdit,
    conditions: Option<Conditions>,
) -> Result<Change, ToolError> {
    call(Call::Edit((FileRequest::new(path, edit), conditions.unwrap_or_default())))
}

fn change(
    request: ChangeRequest,
    conditions: Option<Conditions>,
) -> Result<ChangeReport, ToolError> {
    call(Call::Change((request, conditions.unwrap_or_default())))
}

fn call<T: TryFrom<Outcome, Error = ToolError>>(call: Call) -> Result<T, ToolError> {
    rootbound_agent::call_alone(Grant::all(), STATE.with(Rc::clone), call).try_into()
}
