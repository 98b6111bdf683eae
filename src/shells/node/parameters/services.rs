//! The six services behind `ros2 param`.
//!
//! r2r's own panic when a client has left before its answer, know no read-only parameter, and are
//! not atomic.

use super::Parameters;
use anyhow::Result;
use futures::{FutureExt, StreamExt};
use r2r::rcl_interfaces::msg::{ListParametersResult, SetParametersResult};
use r2r::rcl_interfaces::srv::{
    DescribeParameters, GetParameterTypes, GetParameters, ListParameters, SetParameters,
    SetParametersAtomically,
};
use r2r::{Node, QosProfile, ServiceRequest, WrappedServiceTypeSupport};
use std::slice;
use tokio::sync::mpsc;

/// As many as ROS's own profile for these services holds.
const MAX_WAITING: usize = 1000;

/// r2r drops a service's requests once eleven wait. These move each to a longer queue.
#[derive(Default)]
pub struct Relays(Vec<Box<dyn FnMut() + Send>>);

impl Relays {
    /// To be called after each spin of the node, which takes at most one request per service.
    pub fn forward(&mut self) {
        self.0.iter_mut().for_each(|relay| relay());
    }
}

pub fn serve(
    node: &mut Node,
    mut parameters: Parameters,
    relays: &mut Relays,
) -> Result<impl Future<Output = ()> + use<>> {
    let mut list = open::<ListParameters::Service>(node, relays, "~/list_parameters")?;
    let mut describe = open::<DescribeParameters::Service>(node, relays, "~/describe_parameters")?;
    let mut get_types = open::<GetParameterTypes::Service>(node, relays, "~/get_parameter_types")?;
    let mut get = open::<GetParameters::Service>(node, relays, "~/get_parameters")?;
    let mut set_each = open::<SetParameters::Service>(node, relays, "~/set_parameters")?;
    let mut set_all =
        open::<SetParametersAtomically::Service>(node, relays, "~/set_parameters_atomically")?;

    Ok(async move {
        loop {
            let answered = tokio::select! {
                Some(request) = list.recv() => {
                    // No name has a dot, so a prefix can only be a whole name.
                    let wanted = &request.message.prefixes;
                    let mut names: Vec<_> = parameters.values().keys().cloned().collect();
                    names.retain(|name| wanted.is_empty() || wanted.contains(name));
                    let result = ListParametersResult { names, prefixes: Vec::new() };
                    request.respond(ListParameters::Response { result })
                }
                Some(request) = describe.recv() => {
                    let names = request.message.names.iter();
                    let descriptors = names.map(|name| parameters.describe(name)).collect();
                    request.respond(DescribeParameters::Response { descriptors })
                }
                Some(request) = get_types.recv() => {
                    let names = request.message.names.iter();
                    let types = names.map(|name| parameters.get(name).type_).collect();
                    request.respond(GetParameterTypes::Response { types })
                }
                Some(request) = get.recv() => {
                    let names = request.message.names.iter();
                    let values = names.map(|name| parameters.get(name)).collect();
                    request.respond(GetParameters::Response { values })
                }
                Some(request) = set_each.recv() => {
                    let mut results = Vec::new();
                    for change in &request.message.parameters {
                        results.push(verdict(parameters.set(slice::from_ref(change)).await));
                    }
                    request.respond(SetParameters::Response { results })
                }
                Some(request) = set_all.recv() => {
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
    relays: &mut Relays,
    name: &str,
) -> Result<mpsc::Receiver<ServiceRequest<S>>> {
    let mut requests = node.create_service::<S>(name, QosProfile::parameters())?;
    let (sender, receiver) = mpsc::channel(MAX_WAITING);
    relays.0.push(Box::new(move || {
        while let Some(request) = requests.next().now_or_never().flatten() {
            if sender.try_send(request).is_err() {
                tracing::warn!("a parameter request is dropped: {MAX_WAITING} are waiting");
            }
        }
    }));
    Ok(receiver)
}

fn verdict(outcome: Result<()>) -> SetParametersResult {
    SetParametersResult {
        successful: outcome.is_ok(),
        reason: outcome.map_or_else(|error| format!("{error:#}"), |()| String::new()),
    }
}
