use demur_core::Random;
use demur_decide::ndarray::{Array2, array};
use demur_decide::{Answer, Cost, Decider, FixedRule, Loss, Penalty, PenaltyKind, evaluate};

use crate::oracle::{Definition, abstentions, assert_close, sweep};

/// Synthetic rows with a tenth of the truth missing, and one row with none.
fn data(rows: usize, labels: usize) -> (Array2<f64>, Array2<Option<bool>>) {
    let mut random = Random::new(1, &["scoring"]);
    let p = Array2::from_shape_simple_fn((rows, labels), || random.uniform().powi(2));
    let mut truth = p.mapv(|p| Some(random.chance(p)).filter(|_| random.chance(0.9)));
    truth.row_mut(3).fill(None);
    (p, truth)
}

#[test]
fn a_sweep_scores_what_the_decider_decides() {
    const K: usize = 9;
    let (p, truth) = data(60, K);
    let label_costs: Vec<f64> = (0..K).map(|label| 0.05 * label as f64).collect();
    for definition in Definition::labelling(K).into_iter().chain([Definition::new("rank", 0.0)]) {
        let loss = definition.loss();
        let cost = loss.paper_costs()[3];
        let c = cost.resolve(K);
        type Charge<'a> = &'a dyn Fn(&[usize]) -> f64;
        let penalties: [(Penalty, Charge<'_>); 6] = [
            (PenaltyKind::Row.with_cost(PenaltyKind::Row.matching(cost)), &|left| {
                (left.len().min(1) * K) as f64 * c
            }),
            (Penalty::sep(cost).with_open_cost(cost), &|left| (left.len() + left.len().min(1)) as f64 * c),
            (Penalty::sep(cost), &|left| left.len() as f64 * c),
            (PenaltyKind::Par.with_cost(cost), &|left| (left.len() * K) as f64 * c / (K + left.len()) as f64),
            (Penalty::per_label(label_costs.clone()).unwrap(), &|left| {
                left.iter().map(|&k| label_costs[k]).sum()
            }),
            (Penalty::per_label(label_costs.clone()).unwrap().with_open_cost(cost), &|left| {
                left.iter().map(|&k| label_costs[k]).sum::<f64>() + left.len().min(1) as f64 * c
            }),
        ];
        for (penalty, charge) in &penalties[..if loss.is_hamming() { 6 } else { 4 }] {
            let rules = [
                FixedRule::Optimal(penalty.clone()),
                FixedRule::Complete,
                FixedRule::FullAbstention(penalty.clone()),
            ];
            let swept = sweep(p.view(), truth.view(), &loss, &rules).unwrap();
            let decided = Decider::new(&loss, penalty, K).unwrap().decide_rows(p.view()).unwrap();
            let promised = decided.outlooks.mapv(|outlook| outlook.expected_loss).mean().unwrap();
            assert_close(swept[0].expected_loss.unwrap(), promised, &definition);
            assert_close(swept[2].expected_loss.unwrap(), charge(&(0..K).collect::<Vec<_>>()), &definition);

            for (scores, answers) in
                swept.iter().zip([decided.answers, decided.forced, p.mapv(|_| Answer::Abstain)])
            {
                let (mut base, mut charged, mut incorrect, mut sizes) = (0.0, 0.0, 0.0, vec![0; K + 1]);
                let mut deciding_rows = 0;
                for (answers, truth) in answers.rows().into_iter().zip(truth.rows()) {
                    let (answers, truth) = (answers.to_vec(), truth.to_vec());
                    let (left, said): (Vec<_>, Vec<_>) =
                        (0..K).filter(|&k| truth[k].is_some()).partition(|&k| answers[k] == Answer::Abstain);
                    base += definition.on(&answers, &truth);
                    charged += charge(&left);
                    deciding_rows += u32::from(!said.is_empty());
                    incorrect +=
                        Definition::new("hamming", 0.0).on(&answers, &truth) / said.len().max(1) as f64;
                    sizes[abstentions(&answers)] += 1;
                }
                let evaluated = evaluate(answers.view(), truth.view(), &loss, penalty).unwrap().overall;
                assert_eq!(scores.counts, evaluated.counts);
                for scores in [scores, &evaluated] {
                    assert_close(scores.decided_loss, base / 59.0, &definition);
                    assert_close(scores.generalised_loss, (base + charged) / 59.0, &definition);
                    assert_eq!(scores.decided_loss_where_decided.is_some(), deciding_rows > 0);
                    if let Some(found) = scores.decided_loss_where_decided {
                        assert_close(found, base / f64::from(deciding_rows), &definition);
                    }
                    assert_eq!(scores.incorrectness.is_none(), loss.is_rank());
                    assert_close(scores.incorrectness.unwrap_or(0.0), incorrect / 59.0, &definition);
                    assert_eq!(scores.abstention_sizes, sizes);
                    let left = abstentions(answers.as_slice().unwrap());
                    assert_close(scores.abstention, left as f64 / (60 * K) as f64, &definition);
                    assert_close(scores.rows_with_abstention, 1.0 - sizes[0] as f64 / 60.0, &definition);
                }
            }
        }
    }
}

#[test]
fn neither_threads_nor_layout_change_a_bit() {
    let (p, truth) = data(5_000, 30);
    let by_column = p.t().as_standard_layout().into_owned().reversed_axes();
    for loss in [Loss::HAMMING, Loss::F1, Loss::RANK] {
        let penalty = PenaltyKind::Par.with_cost(loss.paper_costs()[4]);
        let run = |threads, p: &Array2<f64>| {
            rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(|| {
                let scores = sweep(p.view(), truth.view(), &loss, &[FixedRule::Optimal(penalty.clone())]);
                (scores.unwrap(), Decider::new(&loss, &penalty, 30).unwrap().decide_rows(p.view()).unwrap())
            })
        };
        let alone = run(1, &p);
        assert!(alone == run(3, &by_column));
        let last = Decider::new(&loss, &penalty, 30).unwrap().decide(&p.row(4_999).to_vec()).unwrap();
        assert_eq!(last.outlook, alone.1.outlooks[4_999]);
    }
}

#[test]
fn labels_are_scored_one_by_one() {
    let (yes, no, left) = (Answer::Label(true), Answer::Label(false), Answer::Abstain);
    let answers = array![[yes, no], [yes, left], [no, left], [left, no]];
    let truth = array![[true, true], [false, true], [true, false], [true, false]].mapv(Some);
    let loss = Loss::HAMMING.with_error_costs(&[2.0, 1.0], &[1.0, 4.0]).unwrap();
    let evaluation =
        evaluate(answers.view(), truth.view(), &loss, &Penalty::sep(Cost::new(0.5).unwrap())).unwrap();
    let [first, second] = &evaluation.labels[..] else { panic!() };
    assert_eq!(
        (first.decided_loss, first.generalised_loss, first.abstention),
        (Some(0.75), Some(0.875), 0.25)
    );
    assert_eq!((first.counts.precision(), first.counts.missed_positives()), (Some(0.5), Some(1.0 / 3.0)));
    assert_eq!((second.generalised_loss, second.counts.precision()), (Some(1.25), None));
    assert_eq!(evaluation.overall.generalised_loss, 0.875 + 1.25);
    assert_eq!(evaluation.overall.counts.label_error(), Some(0.6));
}

#[test]
fn predictions_are_written_as_numbers_and_nulls() {
    let written = |loss| {
        let decider = Decider::new(&loss, &Penalty::cap(1), 3).unwrap();
        serde_json::to_value(decider.decide(&[0.1, 0.5, 0.9]).unwrap()).unwrap()["answers"].to_string()
    };
    assert_eq!(written(Loss::HAMMING), "[0,null,1]");
    assert_eq!(written(Loss::RANK), "[2,null,1]");
}

#[test]
fn predictions_that_do_not_fit_the_loss_are_refused() {
    let truth = array![[Some(true), Some(false)]];
    let refusal = |answers: [Answer; 2], loss, penalty| {
        evaluate(array![[answers[0], answers[1]]].view(), truth.view(), &loss, &penalty)
            .unwrap_err()
            .to_string()
    };
    assert!(refusal([Answer::Position(1); 2], Loss::RANK, Penalty::FREE).contains("same position"));
    assert!(refusal([Answer::Position(1); 2], Loss::F1, Penalty::FREE).contains("only rank loss"));
    assert!(refusal([Answer::Label(true); 2], Loss::RANK, Penalty::FREE).contains("needs positions"));
    assert!(refusal([Answer::Abstain; 2], Loss::F1, Penalty::cap(1)).contains("more abstentions"));
}
