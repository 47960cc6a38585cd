//! Profiles computed apart from this crate: by enumeration up to 6 labels, and by the exact sums above that.

use demur_decide::{Algorithm, Loss, Profiler, ZeroDivision};

#[derive(serde::Deserialize)]
struct Line {
    loss: String,
    zero_division: Option<ZeroDivision>,
    p: Vec<f64>,
    risk: Vec<Option<f64>>,
}

#[test]
fn every_reference_profile_matches() {
    let lines: Vec<Line> =
        include_str!("risk-profiles.jsonl").lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!(lines.len(), 211);
    for Line { loss, zero_division, p, risk } in lines {
        let loss = loss.parse::<Loss>().unwrap().with_zero_division(zero_division.unwrap_or_default());
        assert_eq!(loss.zero_division(), zero_division);
        for algorithm in [Algorithm::Fastest, Algorithm::Cubic, Algorithm::LowRank] {
            let mut profiler = Profiler::with_algorithm(&loss, p.len(), algorithm).unwrap();
            let risks = profiler.profile(&p).unwrap().risks();
            assert_eq!(risks.len(), risk.len());
            for (decided, (&found, expected)) in risks.iter().zip(&risk).enumerate() {
                let close = expected.map_or(found.is_infinite(), |expected| (found - expected).abs() < 1e-9);
                assert!(close, "{loss:?} {algorithm:?} K = {} d = {decided}: {found} {expected:?}", p.len());
            }
        }
    }
}
