//! Stochastic gradient descent with Nesterov momentum, in the form of Sutskever et al. (2013) that PyTorch
//! uses: v ← μv + g, then w ← w − η(g + μv), for the gradient g, the momentum μ and the learning rate η.

use std::sync::Mutex;

use candle_core::backprop::GradStore;
use candle_core::{CpuStorage, InplaceOp2, Layout, Result, Tensor, Var, bail};

use super::values;

#[derive(Debug)]
pub(in crate::engine) struct Nesterov {
    learning_rate: f64,
    momentum: f64,
    variables: Vec<(Var, Velocity)>,
}

#[derive(Debug)]
enum Velocity {
    /// Updated in place, in one pass with the weights: the step is bound by memory traffic.
    Cpu(Mutex<Vec<f32>>),
    Portable(Tensor),
}

impl Nesterov {
    pub(in crate::engine) fn new(variables: Vec<Var>, learning_rate: f64, momentum: f64) -> Result<Self> {
        let at_rest = |variable: Var| {
            let velocity = if variable.device().is_cpu() {
                Velocity::Cpu(Mutex::new(vec![0.0; variable.elem_count()]))
            } else {
                Velocity::Portable(variable.zeros_like()?)
            };
            Ok((variable, velocity))
        };
        Ok(Self {
            learning_rate,
            momentum,
            variables: variables.into_iter().map(at_rest).collect::<Result<_>>()?,
        })
    }

    pub(in crate::engine) fn step(&mut self, gradients: &GradStore) -> Result<()> {
        let Self { learning_rate, momentum, .. } = *self;
        self.variables.iter_mut().try_for_each(|(variable, velocity)| {
            let Some(gradient) = gradients.get(variable) else { bail!("a parameter has no gradient") };
            match velocity {
                Velocity::Cpu(velocity) => {
                    let step =
                        Update { learning_rate: learning_rate as f32, momentum: momentum as f32, velocity };
                    variable.inplace_op2(&gradient.contiguous()?, &step)
                }
                Velocity::Portable(velocity) => {
                    *velocity = ((&*velocity * momentum)? + gradient)?.detach();
                    let step = (((&*velocity * momentum)? + gradient)? * learning_rate)?;
                    variable.set(&(variable.as_tensor() - step)?)
                }
            }
        })
    }
}

struct Update<'a> {
    learning_rate: f32,
    momentum: f32,
    /// Behind a lock only because candle hands an operation to itself by `&self`.
    velocity: &'a Mutex<Vec<f32>>,
}

impl InplaceOp2 for Update<'_> {
    fn name(&self) -> &'static str {
        "nesterov"
    }

    fn cpu_fwd(
        &self,
        weights: &mut CpuStorage,
        _: &Layout,
        gradient: &CpuStorage,
        layout: &Layout,
    ) -> Result<()> {
        // A variable is contiguous, and the whole of its storage.
        let (CpuStorage::F32(weights), Ok(mut velocity)) = (weights, self.velocity.lock()) else {
            bail!("a parameter cannot be updated")
        };
        for ((weight, velocity), slope) in
            weights.iter_mut().zip(&mut *velocity).zip(values(gradient, layout)?)
        {
            let next = self.momentum * *velocity + slope;
            // A dead unit's velocity decays into subnormal numbers, which are slow, and stays there.
            *velocity = if next.abs() < 1e-30 { 0.0 } else { next };
            *weight -= self.learning_rate * (slope + self.momentum * *velocity);
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use candle_core::Device;

    use super::*;

    #[test]
    fn both_forms_take_the_steps_worked_out_by_hand() {
        for portable in [false, true] {
            let weight = Var::new(&[1f32], &Device::Cpu).unwrap();
            let mut descent = Nesterov::new(vec![weight.clone()], 0.125, 0.5).unwrap();
            if portable {
                descent.variables[0].1 = Velocity::Portable(weight.zeros_like().unwrap());
            }
            // The loss is w². First g = v = 2; then g = 1.25 and v = 2.25.
            for expected in [0.625, 0.328125] {
                descent.step(&weight.sqr().unwrap().backward().unwrap()).unwrap();
                assert_eq!(weight.to_vec1::<f32>().unwrap(), [expected]);
            }
        }
    }
}
