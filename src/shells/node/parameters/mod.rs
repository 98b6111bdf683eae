//! The engine's settings as ROS parameters.

mod events;
mod services;
mod values;
mod wildcards;

use crate::formats::parameter_file::unknown_parameter;
use crate::robot::settings::{ByName, Settings};
use crate::shells::node::inbox::Inbox;
use anyhow::{Context, Result, anyhow, ensure};
use events::Events;
use r2r::rcl_interfaces::msg::{Parameter, ParameterDescriptor, ParameterValue};
use r2r::{Node, ParameterValue as Override};
use serde_json::{Map, Value};
pub use services::Relays;
use std::sync::Arc;
use tracing::{info, warn};

const USE_SIM_TIME: &str = "use_sim_time";
const READ_ONLY: [&str; 3] = ["cloud_topic", "pose_topic", USE_SIM_TIME];

/// Reads the parameters given at start-up. The future serves them for as long as it is polled.
pub fn start(
    node: &mut Node,
    arguments: &[String],
    inbox: Arc<Inbox>,
) -> Result<(Settings, Relays, impl Future<Output = ()> + use<>)> {
    wildcards::refuse_skipped(&node.fully_qualified_name()?, arguments)?;
    let mut parameters = Parameters {
        settings: Settings::default(),
        use_sim_time: false,
        inbox,
        events: Events::new(node)?,
    };
    let defaults = parameters.values();
    let overrides = node.params.lock().map_err(|error| anyhow!("{error}"))?;
    for (name, given) in overrides.iter() {
        parameters.start_with(name, &given.value)?;
    }
    drop(overrides);
    parameters.log_changes(&defaults);
    if parameters.use_sim_time {
        node.get_time_source().enable_sim_time(node)?;
    }
    parameters.events.announce(parameters.values(), true);
    let (settings, mut relays) = (parameters.settings.clone(), Relays::default());
    let serving = services::serve(node, parameters, &mut relays)?;
    Ok((settings, relays, serving))
}

struct Parameters {
    settings: Settings,
    use_sim_time: bool,
    inbox: Arc<Inbox>,
    events: Events,
}

impl Parameters {
    fn start_with(&mut self, name: &str, given: &Override) -> Result<()> {
        let value = values::from_override(given);
        if name == USE_SIM_TIME {
            let given = value.as_bool();
            self.use_sim_time = given.context("`use_sim_time` must be true or false")?;
        } else if self.values().contains_key(name) {
            self.settings.set(name, value)?;
        } else {
            unknown_parameter(name).inspect(|warning| warn!("{warning}"));
        }
        Ok(())
    }

    fn values(&self) -> Map<String, Value> {
        let mut values = self.settings.values();
        values.insert(USE_SIM_TIME.into(), self.use_sim_time.into());
        values
    }

    fn get(&self, name: &str) -> ParameterValue {
        values::to_message(self.values().get(name).unwrap_or(&Value::Null))
    }

    fn describe(&self, name: &str) -> ParameterDescriptor {
        ParameterDescriptor {
            name: name.into(),
            type_: self.get(name).type_,
            description: Settings::describe(name).into(),
            read_only: READ_ONLY.contains(&name),
            ..ParameterDescriptor::default()
        }
    }

    /// Applies all of the changes or none.
    async fn set(&mut self, changes: &[Parameter]) -> Result<()> {
        let (mut settings, current) = (self.settings.clone(), self.values());
        for Parameter { name, value } in changes {
            let value = values::from_message(value);
            if READ_ONLY.contains(&name.as_str()) {
                // `ros2 param load` sets every parameter of a file, changed or not.
                ensure!(current[name] == value, "`{name}` is set at start-up only");
            } else {
                settings.set(name, value)?;
            }
        }
        let is_set = |name: &str| changes.iter().any(|change| change.name == name);
        // The file may have been trained anew.
        let reload = is_set("model");
        if settings != self.settings || reload {
            self.inbox.reconfigure(settings.clone(), reload).await?;
            self.settings = settings;
            self.log_changes(&current);
        }
        let set = self.values().into_iter().filter(|(name, _)| is_set(name));
        self.events.announce(set, false);
        Ok(())
    }

    fn log_changes(&self, before: &Map<String, Value>) {
        for (name, value) in self.values() {
            if before[&name] != value {
                info!("`{name}` is {value}");
            }
        }
    }
}
