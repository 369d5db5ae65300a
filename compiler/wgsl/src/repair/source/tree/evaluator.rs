//! naga's own evaluator and type rules, working in a module of our own. So a value here is the one that naga would find.

use super::constructors::Shape;
use naga::{
    Arena, ArraySize, Expression, Handle, Literal, Module, Scalar, ScalarKind, Span, StructMember, Type, TypeInner,
    common::wgsl::TypeContext,
    proc::{
        ConstantEvaluator, ExpressionKindTracker, Layouter, ResolveContext, ResolveError, TypeLayout, TypeResolution,
    },
};

#[derive(Clone, Copy)]
pub struct Value {
    /// A zero stands in for one that is not constant.
    pub handle: Handle<Expression>,
    pub ty: Handle<Type>,
    pub is_constant: bool,
}

pub struct Evaluator {
    module: Module,
    kinds: ExpressionKindTracker,
    layouter: Layouter,
}

impl std::ops::Index<Handle<Type>> for Evaluator {
    type Output = TypeInner;

    fn index(&self, ty: Handle<Type>) -> &TypeInner {
        &self.module.types[ty].inner
    }
}

impl Evaluator {
    pub fn new() -> Self {
        Self { module: Module::default(), kinds: ExpressionKindTracker::new(), layouter: Layouter::default() }
    }

    /// The value of an operation on these operands, or else its type.
    pub fn apply(&mut self, operation: Expression, operands: &[Value]) -> Option<Value> {
        if operands.iter().all(|operand| operand.is_constant)
            && let Ok(handle) = self.naga().try_eval_and_append(operation.clone(), Span::UNDEFINED)
        {
            return self.adopt(handle, true);
        }
        let no_locals = Arena::new();
        let context = ResolveContext::with_locals(&self.module, &no_locals, &[]);
        let types: Vec<_> =
            operands.iter().map(|operand| (operand.handle, TypeResolution::Handle(operand.ty))).collect();
        let type_of =
            |handle| types.iter().find(|it| it.0 == handle).map(|it| &it.1).ok_or(ResolveError::InvalidScalar(handle));
        let resolution = context.resolve(&operation, type_of).ok()?;
        let ty = self.resolved(resolution);
        self.unknown(ty)
    }

    /// A value of this type that is known only at run time.
    pub fn unknown(&mut self, ty: Handle<Type>) -> Option<Value> {
        let handle = self.naga().try_eval_and_append(Expression::ZeroValue(ty), Span::UNDEFINED).ok()?;
        self.adopt(handle, false)
    }

    pub fn literal(&mut self, literal: Literal) -> Option<Value> {
        self.apply(Expression::Literal(literal), &[])
    }

    pub fn part(&mut self, whole: Value, index: u32) -> Option<Value> {
        self.apply(Expression::AccessIndex { base: whole.handle, index }, &[whole])
    }

    /// Those of a scalar, a vector or a matrix, column by column.
    pub fn scalars(&mut self, value: Value) -> Option<Vec<Value>> {
        if Shape::of_type(&self[value.ty])? == Shape::Scalar {
            return Some(vec![value]);
        }
        let parts = (0..self[value.ty].components()?).map(|at| self.part(value, at).and_then(|it| self.scalars(it)));
        Some(parts.collect::<Option<Vec<_>>>()?.concat())
    }

    pub fn literals(&mut self, value: Value) -> Option<Vec<Literal>> {
        let scalars = self.scalars(Some(value).filter(|value| value.is_constant)?)?;
        let literal = |scalar: Value| match self.module.global_expressions[scalar.handle] {
            Expression::Literal(literal) => Some(literal),
            _ => None,
        };
        scalars.into_iter().map(literal).collect()
    }

    /// An automatic conversion, where there is one. Other values stay as they are.
    pub fn convert(&mut self, value: Value, to: Scalar) -> Option<Value> {
        if self.leaf(value.ty).is_none_or(|from| from == to || !from.automatically_converts_to(to)) {
            return Some(value);
        }
        let handle = self.naga().cast_array(value.handle, to, Span::UNDEFINED).ok()?;
        self.adopt(handle, value.is_constant)
    }

    pub fn convert_to(&mut self, value: Value, ty: Handle<Type>) -> Option<Value> {
        self.leaf(ty).map_or(Some(value), |scalar| self.convert(value, scalar)).filter(|value| value.ty == ty)
    }

    pub fn concretize(&mut self, value: Value) -> Option<Value> {
        self.leaf(value.ty).map_or(Some(value), |scalar| self.convert(value, concrete(scalar)))
    }

    /// The values with the same kind of number in each, as far as automatic conversions go.
    pub fn unify(&mut self, values: &[Value]) -> Vec<Value> {
        let common = self.common_scalar(Scalar::ABSTRACT_INT, values);
        values.iter().map(|&value| common.and_then(|to| self.convert(value, to)).unwrap_or(value)).collect()
    }

    pub fn common_scalar(&self, least: Scalar, values: &[Value]) -> Option<Scalar> {
        values.iter().try_fold(least, |common, value| match self.leaf(value.ty)? {
            Scalar::BOOL => Some(Scalar::BOOL),
            scalar => common.automatic_conversion_combine(scalar),
        })
    }

    pub fn ty(&mut self, inner: TypeInner) -> Handle<Type> {
        self.module.types.insert(Type { name: None, inner }, Span::UNDEFINED)
    }

    pub fn resolved(&mut self, resolution: TypeResolution) -> Handle<Type> {
        match resolution {
            TypeResolution::Handle(ty) => ty,
            TypeResolution::Value(inner) => self.ty(inner),
        }
    }

    pub fn with_scalar(&mut self, ty: Handle<Type>, scalar: Scalar) -> Option<Handle<Type>> {
        Some(self.ty(Shape::of_type(&self[ty])?.with(scalar)))
    }

    /// Of its layout, only the alignment is right.
    pub fn structure(&mut self, name: Option<String>, members: Vec<StructMember>) -> Handle<Type> {
        self.module.types.insert(Type { name, inner: TypeInner::Struct { members, span: 0 } }, Span::UNDEFINED)
    }

    pub fn array(&mut self, base: Handle<Type>, size: ArraySize) -> Option<TypeInner> {
        Some(TypeInner::Array { base, size, stride: self.layout(base)?.to_stride() })
    }

    pub fn layout(&mut self, ty: Handle<Type>) -> Option<TypeLayout> {
        self.layouter.update(self.module.to_ctx()).ok().map(|()| self.layouter[ty])
    }

    pub fn types(&self) -> &naga::UniqueArena<Type> {
        &self.module.types
    }

    /// The name of a numeric type or, where that is abstract, of its constructor.
    pub fn spell_type(&self, ty: Handle<Type>) -> String {
        let name = self.module.types.type_to_string(ty);
        name.split_once('{').map_or(&name[..], |(constructor, _)| constructor.trim_end_matches('<')).to_owned()
    }

    /// A constant expression with this type and value.
    pub fn spell(&mut self, value: Value) -> Option<String> {
        let (components, name) = (self.spell_components(value)?, self.spell_type(value.ty));
        // The components have the type.
        let constructor = name.split_once('<').map_or(&name[..], |(constructor, _)| constructor);
        Some(format!("{}({components})", if Shape::of(constructor).0 == Shape::Scalar { "" } else { constructor }))
    }

    pub fn spell_components(&mut self, value: Value) -> Option<String> {
        Some(self.literals(value)?.into_iter().map(spell_literal).collect::<Vec<_>>().join(", "))
    }

    fn leaf(&self, ty: Handle<Type>) -> Option<Scalar> {
        self[ty].scalar_for_conversions(&self.module.types)
    }

    fn naga(&mut self) -> ConstantEvaluator<'_> {
        ConstantEvaluator::for_wgsl_module(&mut self.module, &mut self.kinds, &mut self.layouter, false)
    }

    /// naga's `Typifier` would cost time for every earlier value.
    fn adopt(&mut self, handle: Handle<Expression>, is_constant: bool) -> Option<Value> {
        let ty = match self.module.global_expressions[handle] {
            Expression::Literal(literal) => self.ty(literal.ty_inner()),
            // Some of naga's functions take only the literal.
            Expression::ZeroValue(ty) if let (true, TypeInner::Scalar(scalar)) = (is_constant, &self[ty]) => {
                return self.literal(Literal::zero(*scalar)?);
            }
            Expression::ZeroValue(ty) | Expression::Compose { ty, .. } => ty,
            _ => return None,
        };
        Some(Value { handle, ty, is_constant })
    }
}

pub fn concrete(scalar: Scalar) -> Scalar {
    match scalar.kind {
        ScalarKind::AbstractInt => Scalar::I32,
        ScalarKind::AbstractFloat => Scalar::F32,
        _ => scalar,
    }
}

fn spell_literal(literal: Literal) -> String {
    // The least integer has no literal: a minus sign is an operator.
    let signed = |number: i64| if number < 0 { format!("~{}", !number) } else { number.to_string() };
    match literal {
        Literal::Bool(truth) => truth.to_string(),
        Literal::AbstractInt(number) => signed(number),
        Literal::AbstractFloat(number) => format!("{number:?}"),
        Literal::I16(number) => format!("i16({number})"),
        Literal::U16(number) => format!("u16({number})"),
        Literal::I32(number) => signed(number.into()) + "i",
        Literal::U32(number) => format!("{number}u"),
        Literal::I64(number) => signed(number) + "li",
        Literal::U64(number) => format!("{number}lu"),
        Literal::F16(number) => format!("{:?}h", number.to_f64()),
        Literal::F32(number) => format!("{number:?}f"),
        Literal::F64(number) => format!("{number:?}lf"),
    }
}
