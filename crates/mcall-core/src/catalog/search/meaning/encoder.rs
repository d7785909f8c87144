//! BERT's forward pass with mean pooling. It is written out because an inference runtime would slow every start.

use std::num::NonZeroUsize;

use serde::Deserialize;

use super::weights::Weights;

/// What `config.json` says of the model.
#[derive(Deserialize)]
pub struct Shape {
    model_type: String,
    hidden_act: String,
    hidden_size: NonZeroUsize,
    intermediate_size: NonZeroUsize,
    num_attention_heads: NonZeroUsize,
    num_hidden_layers: usize,
    max_position_embeddings: usize,
    type_vocab_size: NonZeroUsize,
    vocab_size: usize,
    layer_norm_eps: f32,
}

pub struct Encoder<'a> {
    pub width: usize,
    heads: usize,
    words: &'a [f32],
    positions: &'a [f32],
    segments: &'a [f32],
    norm: Norm<'a>,
    layers: Vec<Layer<'a>>,
}

struct Layer<'a> {
    query: Linear<'a>,
    key: Linear<'a>,
    value: Linear<'a>,
    mix: Linear<'a>,
    mix_norm: Norm<'a>,
    widen: Linear<'a>,
    narrow: Linear<'a>,
    narrow_norm: Norm<'a>,
}

struct Linear<'a> {
    /// A row of inputs for each output.
    weight: &'a [f32],
    bias: &'a [f32],
}

struct Norm<'a> {
    weight: &'a [f32],
    bias: &'a [f32],
    epsilon: f32,
}

impl<'a> Encoder<'a> {
    pub fn new(shape: &Shape, weights: &Weights<'a>) -> Result<Self, String> {
        let (width, inner, heads) =
            (shape.hidden_size.get(), shape.intermediate_size.get(), shape.num_attention_heads.get());
        if shape.model_type != "bert" || shape.hidden_act != "gelu" || width % heads != 0 {
            return Err("config.json does not describe a BERT model".into());
        }
        let pair = |name: &str, shape: &[usize]| {
            let weight = weights.tensor(&format!("{name}.weight"), shape)?;
            Ok::<_, String>((weight, weights.tensor(&format!("{name}.bias"), &shape[..1])?))
        };
        let norm = |name: &str| {
            pair(name, &[width]).map(|(weight, bias)| Norm { weight, bias, epsilon: shape.layer_norm_eps })
        };
        let layer = |number| {
            let name = |part| format!("encoder.layer.{number}.{part}");
            let linear = |part, shape: [usize; 2]| {
                pair(&name(part), &shape).map(|(weight, bias)| Linear { weight, bias })
            };
            Ok(Layer {
                query: linear("attention.self.query", [width, width])?,
                key: linear("attention.self.key", [width, width])?,
                value: linear("attention.self.value", [width, width])?,
                mix: linear("attention.output.dense", [width, width])?,
                mix_norm: norm(&name("attention.output.LayerNorm"))?,
                widen: linear("intermediate.dense", [inner, width])?,
                narrow: linear("output.dense", [width, inner])?,
                narrow_norm: norm(&name("output.LayerNorm"))?,
            })
        };
        let table =
            |name, rows| weights.tensor(&format!("embeddings.{name}_embeddings.weight"), &[rows, width]);
        Ok(Self {
            width,
            heads,
            words: table("word", shape.vocab_size)?,
            positions: table("position", shape.max_position_embeddings)?,
            segments: table("token_type", shape.type_vocab_size.get())?,
            norm: norm("embeddings.LayerNorm")?,
            layers: (0..shape.num_hidden_layers).map(layer).collect::<Result<_, String>>()?,
        })
    }

    /// A vector of length 1 for the text that the tokens spell.
    pub fn encode(&self, tokens: &[usize]) -> Vec<f32> {
        let words = tokens.iter().filter_map(|&token| self.words.chunks(self.width).nth(token));
        let mut state = Vec::new();
        for (word, position) in words.zip(self.positions.chunks(self.width)) {
            state.extend(word.iter().zip(position).zip(self.segments).map(|((a, b), c)| a + b + c));
        }
        self.norm.apply(&mut state);
        for layer in &self.layers {
            let attended = self.attend(layer, &state);
            layer.mix.add_to(&mut state, &attended);
            layer.mix_norm.apply(&mut state);
            let mut wide = layer.widen.apply(&state);
            wide.iter_mut().for_each(|value| *value = gelu(*value));
            layer.narrow.add_to(&mut state, &wide);
            layer.narrow_norm.apply(&mut state);
        }
        let sum: Vec<f32> =
            (0..self.width).map(|at| state.iter().skip(at).step_by(self.width).sum()).collect();
        let length = sum.iter().map(|value| value * value).sum::<f32>().sqrt().max(f32::MIN_POSITIVE);
        sum.iter().map(|value| value / length).collect()
    }

    fn attend(&self, layer: &Layer, state: &[f32]) -> Vec<f32> {
        let (width, tokens, head_width) = (self.width, state.len() / self.width, self.width / self.heads);
        let [queries, keys, values] =
            [&layer.query, &layer.key, &layer.value].map(|linear| linear.apply(state));
        let mut attended = vec![0.0; state.len()];
        for head in (0..width.min(state.len())).step_by(head_width) {
            let mut attention = vec![0.0; tokens * tokens];
            let keys = Matrix(&keys[head..], 1, width);
            add_product(
                [tokens, head_width, tokens],
                Matrix(&queries[head..], width, 1),
                keys,
                &mut attention,
                tokens,
            );
            attention.chunks_mut(tokens).for_each(|row| softmax(row, (head_width as f32).sqrt().recip()));
            let (attention, values) = (Matrix(&attention, tokens, 1), Matrix(&values[head..], width, 1));
            add_product([tokens, tokens, head_width], attention, values, &mut attended[head..], width);
        }
        attended
    }
}

impl Linear<'_> {
    fn apply(&self, input: &[f32]) -> Vec<f32> {
        let mut output = vec![0.0; input.len() / (self.weight.len() / self.bias.len()) * self.bias.len()];
        self.add_to(&mut output, input);
        output
    }

    fn add_to(&self, output: &mut [f32], input: &[f32]) {
        let (inputs, outputs) = (self.weight.len() / self.bias.len(), self.bias.len());
        for row in output.chunks_mut(outputs) {
            row.iter_mut().zip(self.bias).for_each(|(value, bias)| *value += bias);
        }
        let sizes = [input.len() / inputs, inputs, outputs];
        add_product(sizes, Matrix(input, inputs, 1), Matrix(self.weight, 1, inputs), output, outputs);
    }
}

impl Norm<'_> {
    fn apply(&self, state: &mut [f32]) {
        for row in state.chunks_mut(self.weight.len()) {
            let mean = row.iter().sum::<f32>() / row.len() as f32;
            let variance =
                row.iter().map(|value| (value - mean) * (value - mean)).sum::<f32>() / row.len() as f32;
            let scale = (variance + self.epsilon).sqrt().recip();
            for ((value, weight), bias) in row.iter_mut().zip(self.weight).zip(self.bias) {
                *value = (*value - mean) * scale * weight + bias;
            }
        }
    }
}

/// Numbers, with the steps from one row to the next and from one column to the next.
struct Matrix<'a>(&'a [f32], usize, usize);

/// Adds `left` (rows × inner) times `right` (inner × columns) to `output`, whose rows are `row_step` apart.
fn add_product(
    [rows, inner, columns]: [usize; 3],
    left: Matrix,
    right: Matrix,
    output: &mut [f32],
    row_step: usize,
) {
    if rows == 0 || inner == 0 || columns == 0 {
        return;
    }
    let holds =
        |matrix: &Matrix, rows, columns| (rows - 1) * matrix.1 + (columns - 1) * matrix.2 < matrix.0.len();
    assert!(holds(&left, rows, inner) && holds(&right, inner, columns));
    assert!(columns <= row_step && holds(&Matrix(output, row_step, 1), rows, columns));
    // SAFETY: the assertions keep each matrix inside its slice, and the output's rows apart.
    #[rustfmt::skip]
    unsafe {
        matrixmultiply::sgemm(
            rows, inner, columns,
            1.0, left.0.as_ptr(), left.1 as isize, left.2 as isize,
            right.0.as_ptr(), right.1 as isize, right.2 as isize,
            1.0, output.as_mut_ptr(), row_step as isize, 1,
        );
    };
}

fn softmax(row: &mut [f32], scale: f32) {
    let highest = row.iter().copied().fold(f32::MIN, f32::max);
    row.iter_mut().for_each(|value| *value = ((*value - highest) * scale).exp());
    let sum: f32 = row.iter().sum();
    row.iter_mut().for_each(|value| *value /= sum);
}

/// With the error function by Abramowitz and Stegun's formula 7.1.28, which has no branch or exponential to slow it.
fn gelu(value: f32) -> f32 {
    let x = value.abs() * std::f32::consts::FRAC_1_SQRT_2;
    let tail = 0.009_270_527 + x * (0.000_152_014_3 + x * (0.000_276_567_2 + x * 0.000_043_063_8));
    let series = 1.0 + x * (0.070_523_08 + x * (0.042_282_01 + x * tail));
    0.5 * (value + value.abs() * (1.0 - series.powi(16).recip()))
}

#[cfg(test)]
mod tests {
    #[test]
    fn gelu_is_the_value_times_its_normal_probability() {
        for (value, expected) in [(0.0, 0.0), (1.0, 0.841_344_7), (-2.0, -0.045_500_26), (90.0, 90.0)] {
            assert!((super::gelu(value) - expected).abs() < 1e-5, "{value}");
        }
    }
}
