// Counts each word of standard input.

use std::collections::{BTreeMap, HashMap};

fn main() {
    let text = std::io::read_to_string(std::io::stdin()).unwrap();
    let mut counts = HashMap::new();
    for word in text.split_whitespace() {
        *counts.entry(word).or_insert(0) += 1;
    }
    std::fs::write("counts.txt", "done").unwrap();
    let size = std::fs::metadata("counts.txt").unwrap().len();
    println!("{:?} {size}", counts.iter().collect::<BTreeMap<_, _>>());
}
