//! The six services behind `ros2 param`.
//!
//! r2r's own panic when a client has left before its answer, know no read-only parameter, and are
//! not atomic.

use super::Parameters;
use anyhow::Result;
use futures::{Stream, StreamExt};
use r2r::rcl_interfaces::msg::{ListParametersResult, SetParametersResult};
use r2r::rcl_interfaces::srv::{
    DescribeParameters, GetParameterTypes, GetParameters, ListParameters, SetParameters,
    SetParametersAtomically,
};
use r2r::{Node, QosProfile, ServiceRequest, WrappedServiceTypeSupport};
use std::slice;

pub fn serve(
    node: &mut Node,
    mut parameters: Parameters,
) -> Result<impl Future<Output = ()> + use<>> {
    let mut list = open::<ListParameters::Service>(node, "~/list_parameters")?;
    let mut describe = open::<DescribeParameters::Service>(node, "~/describe_parameters")?;
    let mut get_types = open::<GetParameterTypes::Service>(node, "~/get_parameter_types")?;
    let mut get = open::<GetParameters::Service>(node, "~/get_parameters")?;
    let mut set_each = open::<SetParameters::Service>(node, "~/set_parameters")?;
    let mut set_all =
        open::<SetParametersAtomically::Service>(node, "~/set_parameters_atomically")?;

    Ok(async move {
        loop {
            let answered = tokio::select! {
                Some(request) = list.next() => {
                    // No name has a dot, so a prefix can only be a whole name.
                    let wanted = &request.message.prefixes;
                    let mut names: Vec<_> = parameters.values().keys().cloned().collect();
                    names.retain(|name| wanted.is_empty() || wanted.contains(name));
                    let result = ListParametersResult { names, prefixes: Vec::new() };
                    request.respond(ListParameters::Response { result })
                }
                Some(request) = describe.next() => {
                    let names = request.message.names.iter();
                    let descriptors = names.map(|name| parameters.describe(name)).collect();
                    request.respond(DescribeParameters::Response { descriptors })
                }
                Some(request) = get_types.next() => {
                    let names = request.message.names.iter();
                    let types = names.map(|name| parameters.get(name).type_).collect();
                    request.respond(GetParameterTypes::Response { types })
                }
                Some(request) = get.next() => {
                    let names = request.message.names.iter();
                    let values = names.map(|name| parameters.get(name)).collect();
                    request.respond(GetParameters::Response { values })
                }
                Some(request) = set_each.next() => {
                    let mut results = Vec::new();
                    for change in &request.message.parameters {
                        results.push(verdict(parameters.set(slice::from_ref(change)).await));
                    }
                    request.respond(SetParameters::Response { results })
                }
                Some(request) = set_all.next() => {
                    let result = verdict(parameters.set(&request.message.parameters).await);
                    request.respond(SetParametersAtomically::Response { result })
                }
                else => return,
            };
            if let Err(error) = answered {
                tracing::debug!("a parameter client left before its answer: {error}");
            }
        }
    })
}

fn open<S: WrappedServiceTypeSupport + 'static>(
    node: &mut Node,
    name: &str,
) -> Result<impl Stream<Item = ServiceRequest<S>> + Unpin + use<S>> {
    Ok(node.create_service::<S>(name, QosProfile::parameters())?)
}

fn verdict(outcome: Result<()>) -> SetParametersResult {
    SetParametersResult {
        successful: outcome.is_ok(),
        reason: outcome.map_or_else(|error| format!("{error:#}"), |()| String::new()),
    }
}
