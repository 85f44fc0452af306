//! `rootbound:fs/tools`: each function is one typed call.

use rootbound_core::fs::Grant;
use rootbound_wit::host::{Call, ChangeRequest, FileEdit, Outcome};
use rootbound_wit::tools::{
    self, CellEdit, Change, Conditions, GlobRequest, GlobResult, GrepRequest, GrepResult,
    ListRequest, Listing, ReadRequest, Reading, Replacement, ToolError,
};

use crate::Component;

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
        change(path, FileEdit::Write(content), conditions)
    }

    fn edit_file(
        path: String,
        replacements: Vec<Replacement>,
        conditions: Option<Conditions>,
    ) -> Result<Change, ToolError> {
        change(path, FileEdit::Replace(replacements), conditions)
    }

    fn edit_notebook(
        path: String,
        edit: CellEdit,
        conditions: Option<Conditions>,
    ) -> Result<Change, ToolError> {
        change(path, FileEdit::Cell(edit), conditions)
    }
}

fn change(
    path: String,
    edit: FileEdit,
    conditions: Option<Conditions>,
) -> Result<Change, ToolError> {
    call(Call::Change(ChangeRequest { path, edit, conditions: conditions.unwrap_or_default() }))
}

fn call<T: TryFrom<Outcome, Error = ToolError>>(call: Call) -> Result<T, ToolError> {
    rootbound_agent::call_alone(Grant::all(), call).try_into()
}
