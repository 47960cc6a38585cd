//! An effect with its interval, on one data set or across several.

use statrs::distribution::{Binomial, ContinuousCDF, DiscreteCDF, StudentsT};

use crate::words::grouped;

/// The level of every test, and one less the coverage of every interval.
pub(crate) const LEVEL: f64 = 0.05;
/// Losses closer than this are tied: they are the same number, summed in another order.
pub(crate) const TIE: f64 = 1e-9;

pub(crate) fn mean(values: impl IntoIterator<Item = f64>) -> Option<f64> {
    let (sum, count) = values.into_iter().fold((0.0, 0.0), |(sum, count), value| (sum + value, count + 1.0));
    (count > 0.0).then(|| sum / count)
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Estimate {
    pub(crate) value: f64,
    pub(crate) interval: Option<(f64, f64)>,
    /// The two-sided p-value of no effect, if the interval is from a t-test.
    pub(crate) p: Option<f64>,
}

impl Estimate {
    pub(crate) fn untested(value: f64) -> Self {
        Self { value, interval: None, p: None }
    }

    pub(super) fn student(value: f64, standard_error: f64, degrees_of_freedom: f64) -> Option<Self> {
        let student = StudentsT::new(0.0, 1.0, degrees_of_freedom).ok()?;
        let margin = standard_error * student.inverse_cdf(1.0 - LEVEL / 2.0);
        let p = if value.abs() <= TIE { 1.0 } else { 2.0 * student.sf(value.abs() / standard_error) };
        Some(Self { value, interval: Some((value - margin, value + margin)), p: Some(p) })
    }

    /// The better of two, if the interval of the first one's lead leaves out 0.
    pub(crate) fn winner<T>(self, first: T, second: T) -> Option<T> {
        let (low, high) = self.interval?;
        if low > TIE { Some(first) } else { (high < -TIE).then_some(second) }
    }

    pub(crate) fn is_ahead(self) -> bool {
        self.winner(true, false) == Some(true)
    }

    /// The median effect across data sets. Each counts once, with the mean of its effects and of their intervals.
    ///
    /// From six data sets on, the interval is the sign test's: the k-th least and k-th greatest effect. With fewer,
    /// it spans all effects and reaches the nearest end of their own intervals, so it leaves out 0 only if all data
    /// sets agree and one of them does so clearly. Either way, a further data set on the same side of 0 never brings
    /// 0 back into it. A t-interval lacks that: one large effect widens it.
    pub(crate) fn across<'a>(effects: impl IntoIterator<Item = (&'a str, Self)>) -> Option<Self> {
        let average = |(_, own): (_, Vec<(&str, Self)>)| {
            let intervals: Option<Vec<_>> = own.iter().map(|(_, effect)| effect.interval).collect();
            let interval =
                intervals.and_then(|it| mean(it.iter().map(|it| it.0)).zip(mean(it.iter().map(|it| it.1))));
            Some(Self { value: mean(own.iter().map(|(_, effect)| effect.value))?, interval, p: None })
        };
        let mut datasets: Vec<Self> = grouped(effects, |it| it.0).into_iter().filter_map(average).collect();
        datasets.sort_by(|a, b| a.value.total_cmp(&b.value));
        let last = datasets.len().checked_sub(1)?;
        let effect = |at: usize| datasets[at].value;

        let signs = Binomial::new(0.5, datasets.len() as u64).ok()?;
        let interval = match (0..last).take_while(|&k| signs.cdf(k as u64) <= LEVEL / 2.0).last() {
            Some(k) => Some((effect(k), effect(last - k))),
            None => {
                let own = datasets.iter().filter_map(|it| it.interval);
                let nearest = own.reduce(|a, b| (a.0.max(b.0), a.1.min(b.1)));
                nearest.map(|(low, high)| (low.min(effect(0)), high.max(effect(last))))
            }
        };
        Some(Self { value: effect(last / 2).midpoint(effect(last.div_ceil(2))), interval, p: None })
    }
}

#[cfg(test)]
mod tests {
    use rand::{Rng, SeedableRng};
    use rand_chacha::ChaCha8Rng;
    use statrs::distribution::Normal;

    use super::*;

    /// Data sets whose true effects are normal, each measured with a standard error of 1.
    fn simulate(random: &mut ChaCha8Rng, count: usize, centre: f64, spread: f64) -> Vec<Estimate> {
        let mut normal = || Normal::standard().inverse_cdf(random.r#gen());
        let measure = |value: f64| Estimate { value, interval: Some((value - 1.96, value + 1.96)), p: None };
        (0..count).map(|_| measure(centre + spread * normal() + normal())).collect()
    }

    fn interval(effects: &[Estimate]) -> (f64, f64) {
        let names: Vec<_> = (0..effects.len()).map(|at| at.to_string()).collect();
        Estimate::across(names.iter().map(String::as_str).zip(effects.iter().copied()))
            .unwrap()
            .interval
            .unwrap()
    }

    /// How often something holds of the interval, where the true effect is 1.
    fn rate(trials: usize, count: usize, spread: f64, holds: impl Fn((f64, f64)) -> bool) -> f64 {
        let mut random = ChaCha8Rng::seed_from_u64(0);
        mean((0..trials).map(|_| f64::from(holds(interval(&simulate(&mut random, count, 1.0, spread))))))
            .unwrap()
    }

    #[test]
    fn the_advice_gets_surer_with_more_data_sets() {
        let rates = [1, 4, 12, 30, 100].map(|count| rate(500, count, 0.5, |(low, _)| low > 0.0));
        assert!(rates.is_sorted_by(|a, b| a < b) && rates[0] < 0.25 && rates[4] == 1.0, "{rates:?}");
    }

    #[test]
    fn the_interval_covers_a_shared_effect_and_from_six_data_sets_the_median_of_different_ones() {
        // Three standard errors of the simulation are 0.009.
        for (count, spread) in [(1, 0.0), (2, 0.0), (3, 0.0), (5, 0.0), (6, 5.0), (17, 5.0)] {
            let covered = rate(5000, count, spread, |(low, high)| (low..=high).contains(&1.0));
            assert!(covered >= 0.941, "{count} data sets: {covered}");
        }
    }

    #[test]
    fn a_data_set_that_agrees_never_takes_the_advice_away() {
        let (mut random, mut advised) = (ChaCha8Rng::seed_from_u64(1), 0);
        for count in (1..=20).cycle().take(600) {
            let mut effects = simulate(&mut random, count, 1.5, 1.0);
            if interval(&effects).0 > 0.0 {
                advised += 1;
                let value = 10f64.powi(random.gen_range(-3..4));
                effects.push(Estimate { value, interval: Some((value - 50.0, value + 50.0)), p: None });
                assert!(interval(&effects).0 > 0.0, "{effects:?}");
            }
        }
        assert!(advised > 200);
    }

    #[test]
    fn the_interval_is_the_sign_tests_and_a_data_set_counts_once() {
        // The usual tables give the 6th and 15th of 20, and the 40th and 61st of 100.
        let effects = |count: u8| (1..=count).map(|it| Estimate::untested(it.into())).collect::<Vec<_>>();
        assert_eq!(
            [6, 20, 100].map(|count| interval(&effects(count))),
            [(1.0, 6.0), (6.0, 15.0), (40.0, 61.0)]
        );
        let unclear = Estimate { value: 1.0, interval: Some((-1.0, 3.0)), p: None };
        assert_eq!(Estimate::across([("d", unclear); 30]), Some(unclear));
    }
}
