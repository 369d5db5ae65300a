//! Which values and points of control depend on which, within one function.

/// A value, or whether control reaches a point.
pub type Node = usize;

/// A set of the first nodes, which are the function's inputs.
pub type Inputs = u128;

#[derive(Default)]
pub struct Graph {
    dependents: Vec<Vec<Node>>,
}

impl Graph {
    pub fn node(&mut self, sources: impl IntoIterator<Item = Node>) -> Node {
        let node = self.dependents.len();
        self.dependents.push(Vec::new());
        sources.into_iter().for_each(|source| self.depend(node, source));
        node
    }

    pub fn depend(&mut self, node: Node, source: Node) {
        self.dependents[source].push(node);
    }

    /// Makes each of `nodes` depend on its counterpart too. `None` stands for a point that nothing reaches yet.
    pub fn merge(&mut self, nodes: &mut Option<Vec<Node>>, others: &[Node]) {
        for (node, &other) in nodes.get_or_insert_with(|| others.to_vec()).iter_mut().zip(others) {
            if *node != other {
                *node = self.node([*node, other]);
            }
        }
    }

    /// For each node, those of the first `count` that it depends on. Inputs that the set has no room for are left out.
    pub fn inputs_of_each(&self, count: usize) -> Vec<Inputs> {
        let mut inputs = vec![0; self.dependents.len()];
        for input in 0..count.min(Inputs::BITS as usize) {
            let mut pending = vec![input];
            while let Some(node) = pending.pop() {
                if inputs[node] >> input & 1 == 0 {
                    inputs[node] |= 1 << input;
                    pending.extend(&self.dependents[node]);
                }
            }
        }
        inputs
    }
}

/// Those of `nodes` that stand for a set of a callee's inputs.
pub fn select(nodes: &[Node], set: Inputs) -> impl Iterator<Item = Node> {
    (0..Inputs::BITS).zip(nodes).filter(move |(input, _)| set >> input & 1 == 1).map(|(_, &node)| node)
}
