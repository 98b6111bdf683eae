//! Parameter values between ROS's forms and the JSON that the settings take.
//!
//! What no setting could hold, such as a list of strings or a NaN, becomes null and is refused.

use r2r::ParameterValue as Override;
use r2r::rcl_interfaces::msg::{ParameterType, ParameterValue};
use serde_json::{Value, json};

const BOOL: u8 = ParameterType::PARAMETER_BOOL as u8;
const INTEGER: u8 = ParameterType::PARAMETER_INTEGER as u8;
const DOUBLE: u8 = ParameterType::PARAMETER_DOUBLE as u8;
const STRING: u8 = ParameterType::PARAMETER_STRING as u8;
const INTEGERS: u8 = ParameterType::PARAMETER_INTEGER_ARRAY as u8;
const DOUBLES: u8 = ParameterType::PARAMETER_DOUBLE_ARRAY as u8;

pub fn from_override(value: &Override) -> Value {
    match value {
        Override::Bool(value) => json!(value),
        Override::Integer(value) => json!(value),
        Override::Double(value) => json!(value),
        Override::String(value) => json!(value),
        Override::IntegerArray(values) => json!(values),
        Override::DoubleArray(values) => json!(values),
        _ => Value::Null,
    }
}

pub fn from_message(message: &ParameterValue) -> Value {
    match message.type_ {
        BOOL => json!(message.bool_value),
        INTEGER => json!(message.integer_value),
        DOUBLE => json!(message.double_value),
        STRING => json!(message.string_value),
        INTEGERS => json!(message.integer_array_value),
        DOUBLES => json!(message.double_array_value),
        _ => Value::Null,
    }
}

pub fn to_message(value: &Value) -> ParameterValue {
    let mut message = ParameterValue::default();
    match value {
        Value::Bool(value) => (message.type_, message.bool_value) = (BOOL, *value),
        Value::Number(number) => match (number.as_i64(), number.as_f64()) {
            (Some(whole), _) => (message.type_, message.integer_value) = (INTEGER, whole),
            (_, real) => (message.type_, message.double_value) = (DOUBLE, real.unwrap_or_default()),
        },
        Value::String(text) => (message.type_, message.string_value) = (STRING, text.clone()),
        Value::Array(values) => {
            message.type_ = DOUBLES;
            message.double_array_value = values.iter().filter_map(Value::as_f64).collect();
        }
        Value::Null | Value::Object(_) => {}
    }
    message
}
