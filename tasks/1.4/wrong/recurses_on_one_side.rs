//! Mistake: loops along first inputs, but recurses into second ones
//! Message: can recurse on neither

pub fn topological_order(output: &Scalar) -> Vec<Scalar> {
    use crate::module::Id;
    use std::collections::BTreeMap;

    fn collect(mut node: &Scalar, found: &mut BTreeMap<Id, Scalar>) {
        while found.insert(node.id(), node.clone()).is_none() {
            let Some((first, others)) = node.inputs().split_first() else {
                return;
            };
            for other in others {
                collect(other, found);
            }
            node = first;
        }
    }

    let mut found = BTreeMap::new();
    collect(output, &mut found);
    found.into_values().rev().collect()
}
