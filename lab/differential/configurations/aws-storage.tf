resource "aws_s3_bucket" "assets" {
  bucket        = "assets"
  force_destroy = true
}

resource "aws_s3_bucket_versioning" "assets" {
  bucket = aws_s3_bucket.assets.id
  versioning_configuration {
    status = "Enabled"
  }
}

resource "aws_s3_bucket_public_access_block" "assets" {
  bucket              = aws_s3_bucket.assets.id
  block_public_acls   = true
  block_public_policy = var.revision == 2
}

resource "aws_s3_bucket_cors_configuration" "assets" {
  bucket = aws_s3_bucket.assets.id
  cors_rule {
    allowed_methods = ["GET"]
    allowed_origins = ["https://shop.test"]
  }
}

resource "aws_s3_object" "page" {
  bucket  = aws_s3_bucket_versioning.assets.bucket
  key     = "pages/a b+c=ü.html"
  content = "revision ${var.revision}"
}

resource "aws_dynamodb_table" "orders" {
  name         = "orders"
  billing_mode = "PAY_PER_REQUEST"
  hash_key     = "id"
  tags         = { revision = var.revision }
  attribute {
    name = "id"
    type = "S"
  }
}

resource "aws_kms_key" "shop" {
  description             = "revision ${var.revision}"
  deletion_window_in_days = 7
}

resource "aws_kms_alias" "shop" {
  name          = "alias/shop"
  target_key_id = aws_kms_key.shop.key_id
}

resource "aws_ssm_parameter" "password" {
  name  = "/shop/password"
  type  = "SecureString"
  value = "password-${var.revision}"
}

resource "aws_secretsmanager_secret" "token" {
  name                    = "token"
  description             = "revision ${var.revision}"
  recovery_window_in_days = 0
}

resource "aws_secretsmanager_secret_version" "token" {
  secret_id     = aws_secretsmanager_secret.token.id
  secret_string = "token-${var.revision}"
}

resource "aws_cloudwatch_log_group" "shop" {
  name              = "/shop"
  retention_in_days = 7 * var.revision
}
