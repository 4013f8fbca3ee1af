//! Turns MCP requests into calls of the toolbox.

use std::sync::Arc;

use super::progress::ProgressReporter;
use engine::{Access, Caller};
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, CompleteRequestParams, CompleteResult,
    ContentBlock, Implementation, ListResourceTemplatesResult, ListResourcesResult, ListToolsResult,
    PaginatedRequestParams, ReadResourceRequestParams, ReadResourceResponse, ServerCapabilities,
    ServerConfig, Tool, ToolAnnotations,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler};
use tokio_util::sync::CancellationToken;
use tools::{Definition, Reply, Toolbox};

use super::resources;
use crate::http::Principal;

/// The longest client name that is kept. A client chooses its own, and every audit line holds it.
const MAX_CLIENT_NAME_BYTES: usize = 200;

#[derive(Clone)]
pub(super) struct Handler {
    pub(super) toolbox: Arc<Toolbox>,
    /// Cancels every running call.
    pub(super) stop: CancellationToken,
    /// Whether only `query` is listed.
    pub(super) is_lean: bool,
    /// Whether the client runs on this machine, so that a path is of use to it and no secret from it.
    pub(super) is_local: bool,
}

impl ServerHandler for Handler {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(
            ServerCapabilities::builder().enable_tools().enable_resources().enable_completions().build(),
        )
        .with_server_info(Implementation::new(env!("CARGO_PKG_NAME"), env!("CARGO_PKG_VERSION")))
        .with_instructions(self.instructions())
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        context: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let access = self.caller(&context).access;
        let shown = self.toolbox.listed(&access).filter(|tool| !self.is_lean || tool.name == "query");
        Ok(ListToolsResult::with_all_items(shown.map(|tool| self.advertised(tool, &access)).collect()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let arguments = request.arguments.unwrap_or_default();
        Ok(result_of(
            self.answer(&context, |caller| self.toolbox.call(caller, &request.name, arguments)).await,
        )
        .into())
    }

    async fn list_resources(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListResourcesResult, ErrorData> {
        Ok(resources::list(&self.toolbox))
    }

    async fn list_resource_templates(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListResourceTemplatesResult, ErrorData> {
        Ok(resources::templates(&self.toolbox))
    }

    async fn read_resource(
        &self,
        request: ReadResourceRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<ReadResourceResponse, ErrorData> {
        Ok(self.answer(&context, |caller| resources::read(&self.toolbox, caller, &request.uri)).await?.into())
    }

    async fn complete(
        &self,
        request: CompleteRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CompleteResult, ErrorData> {
        // A completion shows no notice, so it must use none up.
        let complete = |caller| {
            resources::complete(&self.toolbox, Caller { remembers_answers: false, ..caller }, request)
        };
        Ok(self.answer(&context, complete).await)
    }
}

impl Handler {
    fn instructions(&self) -> String {
        let usual = if self.is_lean { tools::LEAN_INSTRUCTIONS } else { tools::INSTRUCTIONS };
        match self.toolbox.engine().settings().knowledge.as_deref().filter(|_| self.is_local) {
            Some(file) => format!(
                "{usual} The team's glossary, descriptions, keys and joins are in {}: offer to add what you find out.",
                std::path::absolute(file).as_deref().unwrap_or(file).display()
            ),
            None => usual.to_owned(),
        }
    }

    /// Runs a request's work as its caller, forwarding progress and cancellation.
    async fn answer<Work: Future>(
        &self,
        context: &RequestContext<RoleServer>,
        work: impl FnOnce(Caller) -> Work,
    ) -> Work::Output {
        let mut caller = self.caller(context);
        let mut progress = ProgressReporter::for_request(context, &mut caller);
        let cancel = caller.cancel.clone();
        // On the heap, since the SDK moves a request's future several times.
        let mut call = Box::pin(work(caller));
        // A cancelled call runs on to its end, which stops its query and closes its audit entry.
        tokio::select! {
            reply = &mut call => reply,
            never = progress.forward() => match never {},
            () = context.ct.cancelled() => {
                cancel.cancel();
                call.await
            }
        }
    }

    /// Returns who sent a request. Every call must use it, since it carries the limits of the caller's token.
    fn caller(&self, context: &RequestContext<RoleServer>) -> Caller {
        let request = context.extensions.get::<axum::http::request::Parts>();
        let principal = request.map(|request| {
            request.extensions.get::<Principal>().expect("the request was authenticated").clone()
        });
        // With no session, an older client's name is not known past `initialize`.
        let info = if principal.is_some() { context.meta.client_info() } else { context.client_info() };
        let client = info.map(|client| format!("{}/{}", client.name, client.version));
        let client =
            client.or_else(|| principal.as_ref()?.user_agent.clone()).unwrap_or_else(|| "mcp".to_owned());
        let local = Caller::local(
            &client[..client.floor_char_boundary(MAX_CLIENT_NAME_BYTES)],
            self.stop.child_token(),
        );
        let local = Caller { remembers_answers: true, ..local };
        match principal {
            Some(Principal { identity, access, .. }) => Caller { identity, access, ..local },
            None => local,
        }
    }

    fn advertised(&self, tool: &Definition, access: &Access) -> Tool {
        let annotations = if tool.writes() {
            ToolAnnotations::new().read_only(false).destructive(true)
        } else if self.toolbox.creates_files(tool, access) {
            ToolAnnotations::new().read_only(false).destructive(false)
        } else {
            ToolAnnotations::new().read_only(true)
        };
        // This is said here, and not in the instructions, since it depends on the caller.
        let description = if self.is_lean && self.toolbox.listed(access).any(Definition::writes) {
            format!("{} {}", tool.description, tools::LEAN_WRITES)
        } else {
            tool.description.to_owned()
        };
        Tool::new(tool.name, description, self.toolbox.input_schema(tool, access))
            .with_annotations(annotations.open_world(false))
    }
}

fn result_of(reply: Reply) -> CallToolResult {
    let structured = reply.is_json.then(|| serde_json::from_str(&reply.text).ok()).flatten();
    let content = [reply.text].into_iter().chain(reply.aside).map(ContentBlock::text).collect();
    let mut result =
        if reply.is_error { CallToolResult::error(content) } else { CallToolResult::success(content) };
    result.structured_content = structured;
    result
}
