"""The way in to a game's kernel, which tells the compiler what it could not know of the columns.

They all have the same number of rows, and each has its field's shape. Knowing that, it proves most bounds checks true
while compiling, and can vectorise the loop. The checks that it cannot prove stay.
"""

from typing import Any

from cinder.core.jit import numba

system: Any = None
"""Each kernel has a copy of `enter` for which this is that kernel."""


def enter(ctx: Any, count: int, views: Any) -> None:
    system(ctx, *_sized(count, views))


def _typing(_: Any, count: Any, views: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        rows, result = arguments
        for number, view in enumerate(views):
            for position, shape in enumerate(() if view == numba.types.none else view.instance_class.__shapes__):
                column = context.make_array(view[position])(
                    context, builder, builder.extract_value(result, [number, position])
                )
                lengths = [rows, *(context.get_constant(numba.types.intp, length) for length in shape)]
                column.shape = numba.core.cgutils.pack_array(builder, lengths)
                result = builder.insert_value(result, column._getvalue(), [number, position])
        context.nrt.incref(builder, views, result)
        return result

    return views(count, views), generate


_sized = numba.extending.intrinsic(_typing)
