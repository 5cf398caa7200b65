// The parts of DSH's web app that the client touches.

declare module '@deepseek-ai/dsh-client-ui-primitives' {
  import type { ButtonHTMLAttributes, FC, InputHTMLAttributes } from 'react'

  type ButtonProps = ButtonHTMLAttributes<HTMLButtonElement>

  export const Button: FC<ButtonProps & { variant?: 'primary' | 'ghost' | 'outline'; size?: 'md' | 'sm' }>
  export const Pill: FC<ButtonProps & { active?: boolean }>
  export const Input: FC<InputHTMLAttributes<HTMLInputElement>>
  export const StateDot: FC<{ state: 'done' | 'warning' | 'ongoing' | 'error'; size?: number }>
}

declare module '*.css' {
  const text: string
  export default text
}
