//! Puts things after what they depend on.

/// Every index after those in its entry of `needs`, otherwise in order; or else the members of a cycle.
pub fn dependency_order(needs: &[Vec<usize>]) -> Result<Vec<usize>, Vec<usize>> {
    let (mut order, mut done, mut open) = (Vec::new(), vec![false; needs.len()], vec![false; needs.len()]);
    for start in 0..needs.len() {
        let mut path = vec![(start, 0)];
        while let Some((item, next)) = path.pop() {
            open[item] = true;
            match needs[item].get(next) {
                _ if done[item] => {}
                None => {
                    done[item] = true;
                    order.push(item);
                }
                Some(&need) if open[need] && !done[need] => {
                    return Err(path.iter().map(|step| step.0).chain([item]).skip_while(|&member| member != need).collect());
                }
                Some(&need) => path.extend([(item, next + 1), (need, 0)]),
            }
        }
    }
    Ok(order)
}

#[cfg(test)]
mod tests {
    use super::dependency_order;

    #[test]
    fn needs_come_first_and_a_cycle_is_named() {
        assert_eq!(dependency_order(&[vec![2], vec![], vec![1], vec![0, 1]]), Ok(vec![1, 2, 0, 3]));
        assert_eq!(dependency_order(&[vec![1], vec![2], vec![1]]), Err(vec![1, 2]));
    }
}
