//! Scores that come as a list for each row.

use super::assert_says;
use crate::support::{Sandbox, Table};

const POLICY: &str = "loss = 'hamming'\npenalty = 'sep'\ncost = 0.2\nlabels = ['a', 'b', 'c']\n";

fn decided(sandbox: &Sandbox, input: &str, labels: &[&str]) -> (Vec<String>, String) {
    let (_, notes) = sandbox.expect(0, &format!("decide {input} -o d.csv"));
    let table = Table::read(sandbox.path("d.csv"));
    (labels.iter().map(|label| table.texts(label).concat()).collect(), notes)
}

#[test]
fn under_a_policy_an_unlisted_label_is_0_and_an_unknown_one_goes_to_review() {
    let sandbox = Sandbox::new();
    sandbox.write("policy.toml", POLICY);
    sandbox.write(
        "p.jsonl",
        "{\"id\": \"x\", \"labels\": [\"b\", \"new\"], \"scores\": [0.9, 0.99]}\n\
         {\"id\": \"y\", \"labels\": [\"a\"], \"scores\": [0.5]}\n",
    );
    sandbox.write("p.csv", "id,label,score\nx,b,0.9\nx,new,0.99\ny,a,0.5\n");
    for input in ["p.jsonl", "p.csv --long id,label,score"] {
        let (answers, notes) =
            decided(&sandbox, &format!("{input} --policy policy.toml"), &["a", "b", "c", "new"]);
        assert_eq!(answers, ["0?", "10", "00", "?0"], "{input}");
        assert_says(&notes, &["does not know \"new\"", "1 listed score"]);
    }
}

#[test]
fn an_unlisted_logit_is_a_probability_of_0() {
    let sandbox = Sandbox::new();
    sandbox.write("policy.toml", POLICY);
    sandbox.write(
        "p.jsonl",
        "{\"id\": \"x\", \"labels\": [\"a\"], \"scores\": [3.5]}\n{\"id\": \"y\", \"labels\": [\"b\"], \"scores\": [0.0]}\n",
    );
    sandbox.write("p.csv", "id,label,score\nx,a,3.5\ny,b,0.0\n");
    for input in ["p.jsonl", "p.csv --long id,label,score"] {
        for rule in ["--cost 0.2", "--policy policy.toml"] {
            let (answers, _) = decided(&sandbox, &format!("{input} --logits {rule}"), &["a", "b"]);
            assert_eq!(answers, ["10", "0?"], "{input} {rule}");
        }
    }
}
