//! The full name of a topic after remapping. The graph is searched by that name, and r2r does not
//! tell it.

pub struct Names {
    node: String,
    /// Without a slash at the end, so the root is empty.
    namespace: String,
    /// The `from` and `to` of each rule that applies to this node's topics, in order.
    rules: Vec<(String, String)>,
}

impl Names {
    pub fn new(node: &str, namespace: &str, arguments: &[String]) -> Self {
        let rule = |pair: &[String]| {
            if matches!(pair[0].as_str(), "-p" | "--param" | "--log-level") {
                return None;
            }
            let (from, to) = pair[1].split_once(":=")?;
            let from = from.replace("rostopic://", "");
            let (owner, from) = from.split_once(':').unwrap_or((node, &from));
            (owner == node).then(|| (from.to_owned(), to.to_owned()))
        };
        Self {
            node: node.into(),
            namespace: namespace.trim_end_matches('/').into(),
            rules: arguments.windows(2).filter_map(rule).collect(),
        }
    }

    pub fn resolve(&self, topic: &str) -> String {
        let topic = self.expand(topic);
        let rule = self
            .rules
            .iter()
            .find(|(from, _)| self.expand(from) == topic);
        rule.map_or(topic, |(_, to)| self.expand(to))
    }

    fn expand(&self, name: &str) -> String {
        let Self {
            node, namespace, ..
        } = self;
        let name = name
            .replace('~', "{ns}/{node}")
            .replace("{node}", node)
            .replace("{ns}", namespace)
            .replace("{namespace}", namespace);
        if name.starts_with('/') {
            name
        } else {
            format!("{namespace}/{name}")
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn topics_resolve_as_rcl_resolves_them() {
        let cases = [
            ("/", "", "/ins/pose"),
            ("/front", "", "/front/ins/pose"),
            ("/front", "-r ins/pose:=/imu", "/imu"),
            ("/front", "--remap /front/ins/pose:=imu", "/front/imu"),
            ("/front", "-r /ins/pose:=imu", "/front/ins/pose"),
            ("/", "-r ins/pose:=~/imu", "/me/imu"),
            ("/", "-r ins/pose:=a -r ins/pose:=b -r a:=c", "/a"),
            ("/", "-r you:ins/pose:=a -r me:ins/pose:=b", "/b"),
            ("/", "-r me:rostopic://ins/pose:=a", "/a"),
            ("/", "-r rosservice://ins/pose:=a", "/ins/pose"),
            ("/", "-p ins/pose:=a", "/ins/pose"),
        ];
        for (namespace, line, expected) in cases {
            let line = format!("program --ros-args {line}");
            let arguments: Vec<String> = line.split(' ').map(Into::into).collect();
            let resolved = Names::new("me", namespace, &arguments).resolve("ins/pose");
            assert_eq!(resolved, expected, "{line}");
        }
    }
}
